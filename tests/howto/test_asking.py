import itertools
import random

import pytest

from upt_core.errors import InputError
from upt_core.howto import parsing

RUST = {
    "How to Remove Rust": ["Soak the metal in vinegar.", "Scrub it with steel wool.", "Dry it."],
    "How to Bake Bread": ["Knead the dough.", "Let it rise."],
}


@pytest.mark.parametrize(
    ("task", "means", "city"),
    [
        ("descale a kettle", ["white vinegar", "lemons", "citric acid", "borax"], "denver"),
        ("dye wool", ["turmeric", "onion skins", "black tea", "walnut shells"], "leeds"),
        ("get rid of ants", ["cinnamon", "garlic", "baking soda", "chalk"], "san diego"),
    ],
)
def test_a_task_in_no_guide_gets_its_means_and_no_place_or_meta_word(site, task, means, city):
    shapes = ["using {} to {task}", "boiling {} to {task}", "how to {task} with {}"]
    good = [s.format(x, task=task) for s, x in zip([*shapes, "{task} with {}"], means, strict=True)]
    site.add_guides(RUST)
    site.add_queries([*good, f"{task} in {city}", f"tips to {task}"])
    site.mine()
    found = {s.evidence: (s.step, s.pattern) for s in site.ask(task) if s.source == "log"}
    assert found.keys() == {(query,) for query in good}
    assert found[good[0],] == (f"using {means[0]}", "VO to T")
    assert found[good[1],] == (f"boiling {means[1]}", "VO to T")
    assert [found[query,][0] for query in good[2:]] == means[2:]


def test_a_task_may_be_a_verb_and_its_particle(small_site):
    small_site.add_queries(
        {"using a passkey to log in": 1, "how to log in with google": 2, "log out with siri": 3}
        | {"log hours with excel": 4, "log in with kids": 5, "sign up with facebook": 6}
    )
    assert small_site.volumes("log in") == {"using a passkey": 1, "google": 2}
    assert small_site.volumes("sign up") == {"facebook": 6}


def test_situations_people_names_and_other_tasks_give_no_step(small_site):
    ends = """with bad credit, with diabetes, with my wife, with priya patel, with john smith,
        while pregnant, for beginners, near me, without a deposit, calculator with graphs"""
    small_site.add_queries(
        [
            *(f"get a mortgage {end.strip()}" for end in ends.split(",")),
            *(f"{start} to get a mortgage" for start in ("best way", "easy steps", "reno")),
            "using payslips to get a mortgage for maria garcia",
            "get a mortgage with a guarantor",
            "write a resignation letter with a template",
            "write a cover letter with keywords",
        ]
    )
    assert small_site.volumes("get a mortgage") == {"guarantor": 1}
    assert small_site.volumes("write a cover letter") == {"keywords": 1}


def test_the_papers_method_shows_no_full_name_that_the_default_hides(small_site):
    names = ["priya patel", "aisha rahman", "oluwaseun adeyemi", "mark hunter", "pierre dubois"]
    others = ["credit unions", "wells fargo", "diabetes"]
    small_site.add_queries([f"get a mortgage with {each}" for each in names + others])
    assert not small_site.volumes("get a mortgage").keys() & names
    assert small_site.volumes("get a mortgage", method="paper").keys() == set(others)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_name_that_the_parser_takes_for_common_nouns_gives_no_step(small_site, method):
    names = ["liam murphy", "chloe martin", "lucia fernandez", "marco bianchi", "lars nielsen"]
    forms = ["get a mortgage with {}", "get a mortgage using {}", "{} to get a mortgage"]
    small_site.add_queries([form.format(name) for form in forms for name in names])
    assert small_site.ask("get a mortgage", method=method) == []


def test_adult_and_personal_queries_are_not_even_stored(small_site):
    private = ["porn", "ann@example.com", "555-867-5309", "12 elm street", "my password is kiwi"]
    counts = small_site.add_queries([f"pass time with {x}" for x in [*private, "sudoku"]])
    assert (counts["new_queries"], counts["queries_left_out"]) == (1, 5)
    assert small_site.volumes("pass time", method="paper") == {"sudoku": 1}


def test_steps_that_say_the_same_are_merged_and_those_in_no_guide_marked(site):
    site.add_guides(RUST)
    site.add_queries(
        {"remove rust with vinegar": 30, "using vinegar to remove rust": 5}
        | {"removing rust with oxalic acid": 90, "remove rust with molasses": 2}
    )
    steps = {step.step: step for step in site.ask("How do I remove rust?")}
    logged = [(s.step, s.volume, s.missing) for s in steps.values() if s.source == "log"]
    assert sorted(logged) == [
        ("molasses", 2, True),
        ("oxalic acid", 90, True),
        ("vinegar", 35, False),
    ]
    assert steps["oxalic acid"].score > steps["molasses"].score
    assert steps["Scrub it with steel wool"].evidence == ("How to Remove Rust",)
    assert not {"Soak the metal in vinegar", "Knead the dough"} & steps.keys()


def test_a_task_without_queries_borrows_from_the_nearest_guides(small_site):
    small_site.add_guides(
        RUST
        | {
            "How to Start a Bakery": ["Write a business plan.", "Buy ovens for the bakery."],
            "How to Start a Taxi Business": ["Draft a business plan.", "Paint the taxi."],
        }
    )
    first, *others = small_site.ask("start a gardening business")
    assert (first.source, first.pattern) == ("guide", None) and "business plan" in first.step
    assert len(first.evidence) == 2 and not [s for s in others if "plan" in s.step]
    assert small_site.ask("photograph the moon") == []


def test_the_papers_method_gives_raw_slot_values(small_site):
    small_site.add_guides(RUST)
    small_site.add_queries(["remove rust in vinegar", "remove rust in reno", "tips to remove rust"])
    small_site.mine()
    assert list(small_site.volumes("remove rust", method="paper", starter=False)) == [
        "reno",
        "vinegar",
    ]
    assert "tips" in small_site.volumes("remove rust", method="paper")


def test_a_query_is_parsed_once_and_only_if_it_matches(site, monkeypatch):
    site.add_guides(RUST)
    site.add_queries(["remove rust with vinegar", "weather today", "rust belt cities"])
    parsed, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda t, **k: parsed.extend(t) or parse(t, **k))
    for _ in range(2):
        site.mine(), site.ask("remove rust"), site.gaps("step")
    assert [text for text in parsed if text != "how to remove rust"] == ["remove rust with vinegar"]


@pytest.mark.parametrize(("task", "cause"), [(" ?! ", "no words"), ("a" * 301, "limit of 300")])
def test_a_task_that_cannot_be_asked_is_refused(small_site, task, cause):
    with pytest.raises(InputError, match=cause):
        small_site.ask(task)


@pytest.mark.parametrize("task", ["the", "漢字", "'; drop table --", "quickly", "5 %_"])
def test_any_words_may_be_asked(small_site, task):
    small_site.add_guides(RUST)
    small_site.add_queries(["remove rust with vinegar"])
    assert small_site.volumes(task) == {}


def test_a_small_site_learns_its_planted_gaps_in_order_of_volume(site):
    things = "oven carpet bathtub mirror mattress keyboard helmet tent piano aquarium"
    tasks = [
        f"{verb} your {thing}"
        for verb, thing in itertools.product(
            ["clean", "deodorize", "repair", "store", "move"], things.split()
        )
    ]
    site.add_guides(
        {f"How to {task}": ["Put on rubber gloves.", "Wipe it with a cloth."] for task in tasks}
    )
    planted = {
        "how to clean an oven with baking soda": (900, "clean your oven", "baking soda"),
        "using charcoal to deodorize a carpet": (400, "deodorize your carpet", "using charcoal"),
        "repair a tent with duct tape": (70, "repair your tent", "duct tape"),
        "renting a dolly to move a piano": (30, "move your piano", "renting a dolly"),
        "how to renew a passport": (500, "renew a passport", None),
        "cancel subscription": (50, "cancel subscription", None),
    }
    shapes = ["how to {}", "{} with rubber gloves", "using a cloth to {}", "tips to {}"]
    shapes += ["{} in boston", "best way to {}", "{} with kids"]
    noise = [shape.format(task) for task in tasks for shape in shapes]
    noise += [f"{thing} model {n} price" for thing in things.split() for n in range(65)]
    chance = random.Random(0)
    counts = {query: chance.randint(1, 999) for query in noise[: 1000 - len(planted)]}
    site.add_queries(counts | {query: gap[0] for query, gap in planted.items()})
    assert site.mine()["queries"] == 1000
    found = [(gap.volume, gap.task, gap.step) for gap in site.gaps()]
    assert found == sorted(planted.values(), reverse=True)


def test_a_narrow_guide_does_not_lack_the_steps_of_the_wider_task(small_site):
    small_site.add_guides({"How to Get a Dog in Skyrim": ["Travel to the shack."]})
    small_site.add_queries(["visiting a shelter to get a dog"])
    assert small_site.gaps("step") == []


def test_searchers_may_leave_out_the_product_that_all_the_titles_name(small_site):
    tasks = ["Resetting your password", "Export invoices", "Add a user"]
    small_site.add_guides({f"{task} in Zentrix Books": ["Open Settings."] for task in tasks})
    small_site.add_queries(["reset password with backup code"])
    assert [(gap.guide, gap.step) for gap in small_site.gaps("step")] == [
        ("Resetting your password in Zentrix Books", "backup code")
    ]
