"""Read a page's links and forms, and send a form as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    client: object
    page: str
    action: str
    values: dict = field(default_factory=dict)
    unticked: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)

    def send(self, **typed):
        return self.client.post(
            self.action, self.values | typed, follow=True, HTTP_REFERER=f"http://testserver{self.page}"
        )


class Page(HTMLParser):
    def __init__(self, client, path):
        super().__init__()
        self.client, self.response = client, client.get(path, follow=True)
        self.path = self.response.redirect_chain[-1][0] if self.response.redirect_chain else path
        self.links, self.forms, self._form, self._select, self._textarea = [], [], None, None, None
        if self.response["Content-Type"].startswith("text/html") and not self.response.streaming:
            self.feed(self.response.text)

    @property
    def form(self):
        """The last one, since that for signing out comes first."""
        return self.forms[-1]

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, value = attrs.get("name"), attrs.get("value") or ""
        if tag == "a" and attrs.get("href"):
            self.links.append(urljoin(self.path, attrs["href"]))
        elif tag == "form" and attrs.get("method") == "post":
            self._form = Form(self.client, self.path, urljoin(self.path, attrs.get("action") or ""))
            self.forms.append(self._form)
        elif not self._form or "disabled" in attrs:
            return
        elif (tag == "button" and attrs.get("type") != "button") or attrs.get("type") == "submit":
            self._form.buttons.append({name: value} if name else {})
        elif attrs.get("type") == "checkbox":
            (self._form.values if "checked" in attrs else self._form.unticked).setdefault(name, []).append(
                value or "on"
            )
        elif tag == "input" and name and attrs.get("type") != "file":
            self._form.values.setdefault(name, []).append(value)
        elif tag == "select":
            self._select = name
        elif tag == "option" and self._select and ("selected" in attrs or self._select not in self._form.values):
            self._form.values[self._select] = [value]
        elif tag == "textarea":
            self._textarea = name

    def handle_data(self, data):
        if self._textarea:
            self._form.values[self._textarea] = [data.strip()]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._select = self._textarea = None
        elif tag == "form":
            self._form = None
