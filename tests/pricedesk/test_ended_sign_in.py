import pytest
from django.test import Client

from batches.models import Finding
from tests.pricedesk.forms import Page

WHY = "Only fifteen cents"


@pytest.mark.parametrize("path", ["/findings/{pk}/", "/stores/A/?state=open", "/admin/batches/finding/"])
def test_an_action_after_the_sign_in_has_ended_leads_back_to_its_page(shop, as_user, path):
    shop.manager.set_password("k3 long phrase")
    shop.manager.save()
    client, path = as_user(shop.manager), path.format(pk=shop.finding().pk)
    form = Page(client, path).form
    client.logout()
    answer = form.send(kind="resolve", note=WHY)
    assert "Your sign-in had ended, so nothing was recorded" in answer.text
    back = Page(client, answer.redirect_chain[-1][0]).form.send(username="manager-a", password="k3 long phrase")
    assert (back.status_code, back.redirect_chain[-1][0], WHY in back.text) == (200, path, True)
    assert not Finding.objects.exclude(state="open").exists()


def test_a_page_that_follows_along_goes_to_the_sign_in(db, client):
    answer = client.get("/uploads/1/", headers={"HX-Request": "true", "Referer": "http://testserver/uploads/1/"})
    assert answer["HX-Redirect"] == "/sign-in/?next=/uploads/1/"
    assert client.post("/sign-out/")["Location"] == "/sign-in/"
    assert client.post("/queue/act/", {"next": "https://elsewhere.example/x"})["Location"] == "/sign-in/?next=/"


def test_a_page_from_before_the_newest_sign_in_keeps_its_reason(shop):
    client = Client(enforce_csrf_checks=True)
    client.force_login(shop.manager)
    form = Page(client, f"/findings/{shop.finding().pk}/").form
    client.cookies["csrftoken"] = "a" * 32
    answer = form.send(kind="resolve", note=WHY).text
    assert ("older than your sign-in" in answer, WHY in answer, shop.finding().state) == (True, True, "open")
    assert client.post(form.action, form.values, HTTP_REFERER="http://elsewhere.example/").status_code == 403
