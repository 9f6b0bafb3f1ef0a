from batches.models import Setup


def test_the_page_saves_thresholds_and_says_what_is_wrong_with_one(world, as_user):
    client = as_user(world.head_office)
    assert "Smallest rise (%)" in client.get("/thresholds/").text
    assert "no more than the weeks compared, 3" in client.post("/thresholds/", {"rises-weeks": 3}).text
    assert client.post("/thresholds/", {"rises-rise_pct": 2.5, "watchers-min_items": 4}).status_code == 302
    assert (Setup.current().for_rises.rise_pct, Setup.current().for_watchers.min_items) == (2.5, 4)


def test_the_api_names_a_bad_threshold(world, api):
    bad = {"watchers": {"row_drop_pct": "20"}}
    answer = api(world.head_office).patch("/api/v1/thresholds/", bad, content_type="application/json")
    assert answer.json()["error"]["fields"] == {"row_drop_pct": ["Give a whole number from 1 to 100."]}
