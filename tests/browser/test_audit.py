"""An audit on a phone."""

from playwright.sync_api import expect

from batches.models import Audit, Observation

BARCODE = "036000291452"
_DIGITS = "0001101 0011001 0010011 0111101 0100011 0110001 0101111 0111011 0110111 0001011"


def film(path):
    """A UPC-A symbol, as uncompressed video."""
    left, right = ("".join(_DIGITS.split()[int(digit)] for digit in half) for half in (BARCODE[:6], BARCODE[6:]))
    bars = f"101{left}01010{right.translate(str.maketrans('01', '10'))}101".center(160, "0")
    line = b"".join(b"\x10" * 4 if bar == "1" else b"\xeb" * 4 for bar in bars)
    path.write_bytes(
        b"YUV4MPEG2 W640 H480 F10:1 Ip A1:1 C420jpeg\n" + (b"FRAME\n" + line * 480 + b"\x80" * 153_600) * 2
    )


def test_an_audit_with_the_camera_and_a_signal_that_drops(live_world, sign_in, page, tmp_path):
    film(tmp_path / "camera.y4m")
    live_world.send("", catalogue=f"item_ref,alias,aisle\nX,{BARCODE},1\nY,,2\nZ,,3\nW,,4\n")
    live_world.show(everywhere="X=2.49 Y=3.49 Z=4.49 W=5.49")
    page.set_viewport_size({"width": 375, "height": 667})
    address = sign_in(live_world.person(), "/stores/A/audits/")
    page.get_by_role("button", name="Start an audit").click()

    page.get_by_role("button", name="Scan").click()
    expect(page.get_by_label("Price on the tag")).to_be_focused()
    page.keyboard.type("249\n")
    expect(page.get_by_text("far from the usual price")).to_be_visible()
    page.get_by_label("Price on the tag").fill("2.49")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 of 4 entered")).to_be_visible()

    # The server takes this one, and its answer is lost.
    page.route("**/audits/*/", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.type("Y\n3.29\n")
    expect(page.get_by_text("1 entry is kept")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("button", name="Enter the tag of Z").click()
    page.keyboard.type("4.49\nnonsense\n1\n")
    page.get_by_role("button", name="W is not on the shelf").click()
    expect(page.get_by_text("4 entries are kept")).to_be_visible()
    assert "5.49" not in page.content()
    page.context.set_offline(False)

    expect(page.get_by_text("2 of 3 right")).to_be_visible()
    expect(page.get_by_text("Not recorded: nonsense 1.")).to_be_visible()
    page.get_by_role("button", name="Dismiss").click()
    assert (Audit.objects.get().result, Observation.with_withdrawn.count()) == ("fail", 3)
    assert page.evaluate("[document.documentElement.scrollWidth, localStorage.length]") == [375, 0]

    page.goto(f"{address}/stores/A/")
    expect(page.locator("[data-row]")).to_be_in_viewport(ratio=0.5)
    page.get_by_placeholder("Code or name").press_sequentially("absent")
    expect(page.get_by_text("No finding matches")).to_be_visible()
    page.goto(f"{address}/stores/A/item/")
    page.get_by_role("button", name="Scan").click()
    expect(page.get_by_role("link", name="Evidence pack")).to_be_visible()
