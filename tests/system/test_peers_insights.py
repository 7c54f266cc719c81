"""The page of insights, in Chromium."""

from opinions import equip, write_guestbook

HOSTILE = "</bdi><img src=x onerror=alert(1)><script>document.title='x'</script>\"'&amp;\u202e"


def test_hostile_text_stays_text_and_the_page_fits_a_phone(shop, browser):
    file = write_guestbook(shop.folder / "<b onclick=x>.csv", filler=HOSTILE)
    flags = ["--model", "m.h5", *equip(shop), "--by", "Branch", "-o", "page.html"]
    shop.lab.run("insights", file, *flags)
    browser.set_window_size(500, 900)
    browser.get((shop.folder / "page.html").as_uri())
    assert browser.title == "What customers say: <b onclick=x>.csv"
    assert browser.find_elements("css selector", "img, script, [onclick], [onerror]") == []
    assert browser.get_log("browser") == []
    for section in ["groups", "quotes"]:
        assert "<img src=x onerror=alert(1)>" in browser.find_element("id", section).text
    assert "% positive" in browser.find_element("id", "headlines").text
    assert len(browser.find_elements("css selector", "#trends svg circle")) >= 8
    count = browser.find_element("css selector", "#complaints td a")
    count.click()
    reviews = browser.find_elements("css selector", ":target li")
    assert (len(reviews), reviews[0].is_displayed()) == (int(count.text), True)
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
