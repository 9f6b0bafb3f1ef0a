"""The rows of long lists are Jinja macros, as Django's own engine took a third of such a page's time over them."""

from django.conf import settings
from django.template.defaultfilters import date, pluralize
from django.urls import reverse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .templatetags import desk

_environment = Environment(
    loader=FileSystemLoader(settings.TEMPLATE_FOLDER), autoescape=True, undefined=StrictUndefined
)
_environment.filters |= desk.register.filters | {"date": date, "pluralize": pluralize}
_environment.globals |= {"badge": desk.badge, "url": lambda route, *args: reverse(route, args=args)}

rows = _environment.get_template("desk/rows.jinja").module
