import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctx_ls.store.rows import Filters
from tests.claude import Session
from tests.code import TAX

PROMPTS = [
    "Rename getUserName in the HTTPServer",
    "把购物车的折扣改成百分比",
    'Why does C++ reject "a->b" AND NOT (x)?',
    "Port the C code; support had qty=-1",
    "Café invoices were rounding badly",
]


@pytest.fixture
def search(repo, open_project):
    session = Session(repo)
    for prompt in PROMPTS:
        session.ask(prompt)
    session.write("billing/vat_rates.py", TAX).reply("Switched to integer cents.")
    repo.init()
    index = open_project(repo).index
    return lambda query, **filters: [PROMPTS.index(each.prompt) for each in index.search(query, Filters(**filters), 9)]


def test_words_parts_and_punctuation(search):
    expected = {
        **dict.fromkeys(["getUserName", "getusername", "user name", "get_user_name", "server", "renamed"], [0]),  # noqa: RUF024
        "折扣": [1],
        "购物车 百分比": [1],
        "扣折": [],
        "C++": [2],
        "->": [2],
        '"a->b"': [2],
        "NOT (x)": [2],
        "qty=-1": [3],
        "cafe": [4],
        "round": [4],
        "vat_rates.py": [4],
        "integer cents": [4],
        "rename cafe": [],
    }
    assert {query: search(query) for query in expected} == expected
    assert (search("the", paths=["billing"]), search("invoices", paths=["billing"], author="DEV")) == ([], [4])


def test_no_query_is_an_error(search):
    @given(
        st.text(st.sampled_from("ab中 \"'*^:(){}-+.,%_\\\0\ud800"), max_size=8) | st.sampled_from(["OR", "NEAR(", "a:"])
    )
    def any_query(query):
        assert set(search(query)) <= set(range(len(PROMPTS)))

    any_query()


def test_a_common_word_gives_the_latest_and_an_old_rare_one_is_still_found(repo):
    session = Session(repo, clock=1_700_000_000).ask("Fix the cart for zymurgy")
    for number in range(250):
        session.ask(f"Fix the cart, take {number}")
    repo.init()
    assert [each["prompt"][-3:] for each in repo.json("search", "cart", "-n", "2")["intents"]] == ["249", "248"]
    assert [each["prompt"] for each in repo.json("search", "cart", "zymur")["intents"]] == ["Fix the cart for zymurgy"]


def test_an_everyday_word_narrows_a_search_and_is_completed_only_to_fill_it(repo, open_project, monkeypatch):
    monkeypatch.setattr("ctx_ls.store.search._EVERYDAY_HOLDERS", 5)
    session = Session(repo, clock=1_700_000_000)
    wanted = ["Zymurgy auth", "Zymurgy and its auth, with many more words", "Zymurgy authentication"]
    for prompt in [*wanted, "Zymurgy alone", *(f"Fix auth {number}" for number in range(9))]:
        session.ask(prompt)
    repo.init()
    index = open_project(repo).index

    def found(query, limit):
        return [each.prompt for each in index.search(query, Filters(), limit)]

    assert found("auth zymur", 2) == wanted[:2]
    assert sorted(found("auth zymur", 9)) == sorted(wanted)
    assert found("fix auth", 2) == ["Fix auth 8", "Fix auth 7"]
