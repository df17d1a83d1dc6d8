"""The Datasets area in a browser. Each test looks at the files afterwards."""

import json
import threading

import pytest
import yaml

from tests.support.browser import press
from tests.support.model import KEY, Raw
from tests.support.serving import fits

expect = pytest.importorskip("playwright.sync_api").expect

DOCUMENT = ".dna/shop/datasets/goldens.yaml"
TABLE = ".dna/shop/datasets/rows.csv"
AT = "?scope=.dna/shop&name=goldens"
HEAD = "apiVersion: dna-ci/v1\nkind: Dataset\nmetadata: {name: goldens}\nspec:\n  agent: clerk\n"
ITEMS = """\
  items:
  # Returns
  - name: window  # asked daily
    input: |
      How long?
    expected: [30 days, a month]
    expected_facts: [1.10, "two\\nlines"]
    tags: ["a, b", returns]
  - name: talk
    conversation: [{user: Hello}, {user: "Yes", checks: [{type: contains, value: "<b>ok"}]}]
    mocks: {find: {returns: 7}}
"""
LONG = "A long question. " * 400 + "<i>Its end</i>"
DRAFTS = "".join(f"  - {{name: {n}, input: '{LONG}', status: draft}}\n" for n in "abc")


@pytest.fixture
def site(shop, serve):
    shop.write(DOCUMENT, HEAD + ITEMS + DRAFTS).commit()
    return serve(shop)


def items(project):
    return {each["name"]: each for each in yaml.safe_load(project.read(DOCUMENT))["spec"]["items"]}


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def told(page, text, role="status"):
    expect(page.get_by_role(role).filter(has_text=text)).to_be_visible()


def test_a_first_dataset_is_created_and_filled(repo, serve, visit):
    repo.shop().commit()
    page = visit(serve(repo), "datasets/", width=390)
    expect(page.get_by_text("No dataset yet")).to_be_visible()
    follow(page, "New dataset")
    field(page, "Name").fill("my rows")
    page.get_by_label("In a CSV file").check()
    press(page, "Create the dataset")
    expect(page.locator("#new-name-about")).to_contain_text("cannot name a file")
    field(page, "Name").fill("rows")
    press(page, "Create the dataset")
    follow(page, "Add an item")
    field(page, "Good answer").fill("-5 degrees")
    press(page, "Add the item")
    expect(page.locator("#item-input-about")).to_contain_text("needs an input")
    field(page, "Question").fill("=How cold?")
    field(page, "Facts that it must state").fill("5\n\ndegrees")
    field(page, "Tags").fill("weather,cold")
    field(page, "Critical").check()
    fits(page)
    press(page, "Add, and write another")
    told(page, "Added how-cold")
    expect(field(page, "Question")).to_have_value("")
    expect(page.get_by_label("Uncommitted changes")).to_contain_text(TABLE)
    assert repo.read(TABLE) == (
        "name,input,expected,expected_facts,tags,critical\n"
        'how-cold,\'=How cold?,\'-5 degrees,"5\ndegrees","weather, cold",true\n'
    )


def test_a_suite_file_gains_a_dataset_of_variables(repo, serve, visit):
    suite = (
        "name: digest  # mine\nmodel: small\n"
        "messages: [{role: user, content: 'Sum up: {{text}}'}]\n"
        "checks: [{type: reference_match}]\ncases: [{vars: {text: a}, expected: a}]\n"
    )
    page = visit(serve(repo.write("dna-ci.yaml", suite)), "datasets/new")
    press(page, "Create the dataset")
    follow(page, "Add an item")
    field(page, "Variable: text").fill("Returns are free.")
    field(page, "Good answer").fill("free")
    press(page, "Add the item")
    expect(page.get_by_role("link", name="Returns are free.")).to_be_visible()
    assert repo.read("dna-ci.yaml") == suite + (
        "dataset:\n  items:\n  - name: returns-are-free\n    expected: free\n"
        "    vars:\n      text: Returns are free.\n"
    )
    assert repo.run("validate").code == 0


def test_only_the_fields_that_were_changed_are_written(shop, site, visit):
    page = visit(site, f"datasets/show{AT}")
    follow(page, "How long?")
    press(page, "Save")
    told(page, "Nothing was changed")
    follow(page, "How long?")
    facts = field(page, "Facts that it must state")
    facts.fill(facts.input_value() + "\nreceipt")
    field(page, "Another good answer").first.fill("")
    press(page, "Save")
    follow(page, "Hello → Yes")
    expect(page.locator(".turns")).to_contain_text('"<b>ok"')
    field(page, "Tags").fill("long")
    press(page, "Save")
    told(page, "Saved talk")
    edited = ITEMS.replace("[30 days, a month]", "30 days").replace("1.10,", '"1.10",')
    edited = edited.replace('lines"]', 'lines", receipt]')
    assert shop.read(DOCUMENT) == HEAD + edited + "    tags: [long]\n" + DRAFTS


def test_a_file_that_was_edited_meanwhile_is_not_overwritten(shop, site, visit):
    page = visit(site, f"datasets/item{AT}&item=window")
    theirs = shop.replace(DOCUMENT, "How long?", "For how long?").read(DOCUMENT)
    field(page, "Tags").fill("mine")
    press(page, "Save")
    told(page, "changed meanwhile", "alert")
    expect(page.locator(".now")).to_contain_text("For how long?")
    assert shop.read(DOCUMENT) == theirs
    press(page, "Save")
    told(page, "Saved window")
    assert shop.read(DOCUMENT) == theirs.replace('["a, b", returns]', '["mine"]')


def test_an_edit_to_an_item_that_is_gone_can_become_a_new_item(shop, site, visit):
    page = visit(site, f"datasets/item{AT}&item=a")
    assert shop.run("dataset", "remove", "goldens", "a").code == 0
    field(page, "Question").fill("Mine")
    press(page, "Save and approve")
    told(page, "changed meanwhile", "alert")
    press(page, "Add the item")
    told(page, "Added a")
    assert items(shop)["a"] == {"name": "a", "input": "Mine"}


def test_items_are_searched_paged_and_removed(shop, serve, visit):
    rows = [f"q{n};Question {n};{'odd' * (n % 2)}\r\n" for n in range(120)]
    shop.write(DOCUMENT, HEAD + "  file: rows.csv\n")
    shop.write(TABLE, "\ufeffname;query;tags\r\n" + "".join(rows))
    page = visit(serve(shop), f"datasets/show{AT}", width=390, scheme="dark")
    field(page, "Tag").select_option("odd")
    press(page, "Search")
    expect(page.get_by_text("1 to 50 of 60")).to_be_visible()
    follow(page, "Next")
    expect(page.get_by_text("51 to 60 of 60")).to_be_visible()
    fits(page)
    follow(page, "Question 101")
    page.once("dialog", lambda asked: asked.accept())
    press(page, "Remove")
    expect(page.get_by_text("51 to 59 of 59")).to_be_visible()
    field(page, "Search the items").fill("question 101")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No item matches")).to_be_visible()
    del rows[101]
    assert (shop.path / TABLE).read_bytes().decode() == "\ufeffname;query;tags\r\n" + "".join(rows)


def test_drafts_are_reviewed_by_keyboard(shop, site, visit):
    page = visit(site, f"datasets/review{AT}")
    expect(page.locator(".draft .question").first).to_have_text(LONG)

    def type_keys(keys):
        page.wait_for_load_state()
        with page.expect_navigation():
            page.keyboard.type(keys)

    type_keys("jr")
    assert [items(shop)[n]["status"] for n in "abc"] == ["draft", "rejected", "draft"]
    expect(page.locator(".draft[aria-current]")).to_have_attribute("aria-label", "c")
    type_keys("u")
    assert shop.read(DOCUMENT) == HEAD + ITEMS + DRAFTS
    type_keys("ka")
    type_keys("e")
    field(page, "Question").fill("Shorter")
    press(page, "Save and approve")
    told(page, "Saved and approved b")
    type_keys("r")
    expect(page.get_by_text("No draft waits for review")).to_be_visible()
    found = items(shop)
    assert [found[n]["status"] for n in "abc"] == ["approved", "approved", "rejected"]
    assert (found["b"]["input"], found["b"]["reviewed_by"]) == (
        "Shorter",
        found["a"]["reviewed_by"],
    )


def test_a_draft_that_changed_unseen_is_not_approved(shop, site, visit):
    page = visit(site, f"datasets/review{AT}")
    page.on("dialog", lambda asked: asked.accept())
    theirs = shop.replace(DOCUMENT, "name: c", "name: d").read(DOCUMENT)
    press(page, "Approve all 3")
    told(page, "changed meanwhile", "alert")
    assert shop.read(DOCUMENT) == theirs
    press(page, "Approve all 3")
    told(page, "Approved 3 drafts")
    assert {items(shop)[n]["status"] for n in "abd"} == {"approved"}


def test_a_model_drafts_items_once_it_is_up(shop, site, visit, model):
    model.script = lambda call: Raw(401, {"error": {"message": "The account is closed"}})
    page = visit(site, f"datasets/draft{AT}")
    field(page, "How many").fill("0")
    press(page, "Draft the items")
    expect(page.locator("#draft-count-about")).to_contain_text("from 1 to 200")
    field(page, "How many").fill("1")
    press(page, "Draft the items")
    told(page, "401", "alert")
    assert shop.read(DOCUMENT) == HEAD + ITEMS + DRAFTS

    model.script = lambda call: json.dumps([{"input": "Is it free?", "expected": "No."}])
    page.goto(f"{site.url}datasets/draft{AT}")
    field(page, "What they are about").fill("prices")
    press(page, "Draft the items")
    expect(page.locator(".draft[aria-current]")).to_contain_text("Is it free?")
    assert "about this: prices" in model.calls[-1].input
    assert items(shop)["is-it-free"]["status"] == "draft"


def test_cancelled_drafting_writes_nothing(shop, site, visit, model):
    released = threading.Event()
    model.script = lambda call: released.wait() and json.dumps([{"input": "Late"}])
    page = visit(site, f"datasets/draft{AT}")
    try:
        press(page, "Draft the items")
        with page.expect_response(lambda answer: answer.url.endswith("/cancel")):
            press(page, "Cancel")
    finally:
        released.set()
    expect(page.get_by_role("heading", name="Draft items")).to_be_visible()
    assert shop.read(DOCUMENT) == HEAD + ITEMS + DRAFTS


def send(page, address, **fields):
    """Posts a form, as the buttons under a run's reply do."""
    script = """([action, fields]) => {
      const form = Object.assign(document.createElement("form"), {action, method: "post"});
      for (const [name, value] of Object.entries(fields))
        form.append(Object.assign(document.createElement("textarea"), {name, value}));
      document.body.append(form);
      form.submit();
    }"""
    with page.expect_navigation():
        page.evaluate(script, [address, fields])


def test_a_reply_becomes_an_item_or_an_expected_answer(shop, site, visit):
    page, address = visit(site, "datasets/"), f"{site.url}datasets/from-reply{AT}"
    send(page, address, item="talk", reply="Done.\nBye.", back=page.url)
    press(page, "Add as a new item")
    told(page, "Added hello")
    assert page.url == f"{site.url}datasets/"
    assert items(shop)["hello"] == {
        **items(shop)["talk"],
        "name": "hello",
        "expected": "Done.\nBye.",
    }

    before = items(shop)["window"]
    send(page, address, item="window", reply="A week.", back="//elsewhere.invalid/")
    field(page, "Good answer").fill("Two weeks.")
    press(page, "Update window instead")
    told(page, "expected answer of window")
    assert page.url.startswith(f"{site.url}datasets/show")
    assert items(shop)["window"] == {**before, "expected": "Two weeks."}


def test_a_labelled_reply_is_replaced_only_on_request(shop, site, visit):
    page, address = visit(site, "datasets/"), f"{site.url}datasets/label{AT}"
    send(page, address, item="window", reply="A\nmonth.", label="pass")
    send(page, address, item="window", reply="Never.", label="fail")
    assert (items(shop)["window"]["reply"], items(shop)["window"]["label"]) == ("A\nmonth.", "pass")
    press(page, "Replace it with the new one")
    follow(page, "How long?")
    press(page, "Label pass")
    told(page, "as pass")
    assert (items(shop)["window"]["reply"], items(shop)["window"]["label"]) == ("Never.", "pass")


def test_a_secret_is_neither_listed_nor_damaged(shop, site, visit):
    shop.replace(DOCUMENT, "How long?", f"Is it {KEY}?")
    page = visit(site, f"datasets/show{AT}")
    follow(page, "Is it [REDACTED]?")
    field(page, "Tags").fill("keys")
    press(page, "Save")
    told(page, "Saved window")
    assert items(shop)["window"]["input"] == f"Is it {KEY}?\n"


def test_a_broken_dataset_says_what_to_mend(shop, serve):
    shop.write(DOCUMENT, HEAD + "  file: rows.csv\n").write(TABLE, "input,status\na,\nb,soon\n")
    shop.write(".dna/shop/datasets/other.yaml", HEAD.replace("goldens", "other") + "  itmes: []\n")
    site = serve(shop)
    assert "other.yaml:6" in site.get("datasets/").text
    text = site.get(f"datasets/show{AT}").text
    assert ("rows.csv:3" in text, "Add an item" in text) == (True, False)
    assert site.post(f"datasets/add{AT}", input="c").status_code == 422
    assert site.get(f"datasets/item{AT}&item=none").status_code == 404
    assert site.get("datasets/show?scope=.dna/shop&name=none").status_code == 404


def test_the_static_site_has_the_pages_and_no_actions(shop, open_page):
    assert shop.write(DOCUMENT, HEAD + ITEMS + DRAFTS).run("dashboard", "out").code == 0
    page = open_page(shop.path / "out/dna-ci-datasets.html")
    follow(page, "goldens")
    expect(page.locator(".items")).to_contain_text("Hello → Yes")
    assert page.locator("form, .items a").count() == 0
    follow(page, "Review the drafts")
    expect(page.locator(".draft .question").last).to_have_text(LONG)
    assert page.locator("form, .button").count() == 0


@pytest.mark.parametrize("dataset", ["items.csv", "{items: []}"])
def test_a_form_that_is_sent_twice_adds_one_item(repo, serve, dataset):
    repo.write("bot.md", "Hi {{who}}").write("items.csv", "input,who,team\nHello,Al,red\n")
    repo.write("bot.dna-ci.yaml", f"prompt: bot.md\nmodel: small\ndataset: {dataset}\n")
    site, at = serve(repo), "scope=bot.dna-ci.yaml&name=bot"
    form = {"form": "item", "input": "When?", "facts": "9\r\n10", "tags": "a, b", "expected": "1"}
    form |= {"critical": "on", f"var-{b'who'.hex()}": "Bo"}
    assert "Added when." in site.post(f"datasets/add?{at}", **form).text
    assert "in the dataset already" in site.post(f"datasets/add?{at}", **form).text
    assert "Added again." in site.post(f"datasets/add?{at}", **form, name="again").text
    assert "Added when-2." in site.post(f"datasets/add?{at}", **form | {"expected": "2"}).text
    refused = site.post(f"datasets/draft?{at}", form="draft", count="3")
    assert refused.status_code == 422 and "/jobs/" not in refused.url
