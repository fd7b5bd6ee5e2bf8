import shutil
import zipfile

import fsspec
import pytest

from tests.howto.site import write_guides, write_table
from upt_core.errors import InputError
from upt_core.inbox.folder import Folder
from upt_core.stages.howto.loading import load_inbox, unload

VINEGAR, SALT = "remove rust with vinegar", "remove rust with salt"


def test_loading_a_file_again_does_not_double_its_counts(site):
    site.add_queries({VINEGAR: 5})
    copy = shutil.copy(site.folder / "queries.csv", site.folder / "copy.csv")
    assert site.load(queries=[site.folder / "queries.csv", copy])["unchanged_files"] == 2
    assert site.volumes("remove rust") == {"vinegar": 5}
    site.add_queries({VINEGAR: 6, SALT: 1})
    assert site.volumes("remove rust") == {"vinegar": 6, "salt": 1}
    site.add_queries({VINEGAR: 10}, "march.csv")
    assert site.volumes("remove rust") == {"vinegar": 16, "salt": 1}
    assert unload(site.store, [site.folder / "queries.csv"]) == {"guides": 0, "queries": 1}
    assert site.volumes("remove rust") == {"vinegar": 10}


def test_an_edited_guide_replaces_its_old_version(site):
    site.add_queries([VINEGAR, SALT])
    site.add_guides({"How to Remove Rust": ["Use vinegar.", "Rinse."], "Tie a Knot": ["Pull."]})
    assert [gap.step for gap in site.gaps("step")] == ["salt"]
    counts = site.add_guides({"How to remove rust": ["Use salt."], "Tie a Knot": ["Pull."]})
    assert (counts["new_guides"], counts["edited_guides"]) == (0, 1)
    assert [gap.step for gap in site.gaps("step")] == ["vinegar"]


def test_a_guide_that_was_replaced_by_mistake_can_be_loaded_again(site):
    site.add_guides({"Remove Rust": ["Use vinegar."], "Tie a Knot": ["Pull."]})
    site.load([draft := write_guides(site.folder / "draft.jsonl", {"Remove Rust": ["To do."]})])
    unload(site.store, [draft])
    assert site.load([site.folder / "guides.jsonl"])["new_guides"] == 1


def test_a_folder_of_articles_follows_its_files(site):
    (folder := site.folder / "help").mkdir()
    (folder / "logo.png").write_bytes(b"\x89PNG\0")
    (folder / "knot.html").write_text("<h1>Tie a knot</h1><ol><li>Pull the rope.</li></ol>")
    (folder / "rust.md").write_text("# Remove rust\n\n1. Soak it.\n\nSalt helps too.\n")
    site.add_queries([VINEGAR, SALT])
    assert site.load([folder])["new_guides"] == 2
    assert not any(site.load([folder]).values())
    assert [gap.step for gap in site.gaps("step")] == ["vinegar"]
    (folder / "rust.md").write_text("# Polish brass\n\n1. Rub it.\n")
    site.load([folder])
    assert site.mine()["guides"] == 2 and site.gaps("step") == []
    assert unload(site.store, [folder])["guides"] == 2


def test_a_bad_file_leaves_nothing_behind_and_holds_up_no_other(site):
    bad = write_table(site.folder / "bad.csv", ("query", "count"), (SALT, 1), ("x", "many"))
    good = write_table(site.folder / "good.csv", ("query",), (VINEGAR,))
    with pytest.raises(InputError, match=r"(?s)bad.csv, line 3.*other files were loaded"):
        site.load(queries=[bad, good])
    assert site.volumes("remove rust") == {"vinegar": 1}


def test_a_file_with_nothing_in_it_is_pointed_out(small_site, caplog):
    (empty := small_site.folder / "empty.csv").write_text("")
    small_site.load([empty], [empty])
    assert "empty.csv holds no guides" in caplog.text and "holds no queries" in caplog.text


def test_search_consoles_archive_loads_as_it_is_downloaded(small_site):
    with zipfile.ZipFile(path := small_site.folder / "export.zip", "w") as archive:
        archive.writestr("Queries.csv", f"Top queries,Clicks,Impressions\n{SALT},2,40\n")
        archive.writestr("Countries.csv", "Country,Clicks,Impressions\nFrance,2,40\n")
    small_site.load(queries=[path])
    assert small_site.volumes("remove rust") == {"salt": 40}


def test_the_lines_of_an_article_in_a_folder_of_queries_are_no_queries(small_site):
    (folder := small_site.folder / "searches").mkdir()
    (folder / "README.md").write_text(f"{VINEGAR}\n")
    with pytest.raises(InputError, match="searches: found no queries"):
        small_site.load(queries=[folder])
    (folder / "march.txt").write_text(f"{SALT}\n")
    small_site.load(queries=[folder])
    assert small_site.volumes("remove rust") == {"salt": 1}


def test_the_inbox_gives_each_file_once_and_again_when_it_changes(site):
    def taken():
        inbox = Folder(fsspec.filesystem("file"), str(site.folder))
        settings = site.settings.model_copy(update={"settle_seconds": 0})
        kinds = ("guides", "queries")
        return [load_inbox(site.store, settings, inbox, kind).taken for kind in kinds]

    for kind in ("guides", "queries"):
        (site.folder / "howto" / kind).mkdir(parents=True)
    (guide := site.folder / "howto/guides/rust.md").write_text("# Remove rust\n1. Use salt.\n")
    (site.folder / "howto/queries/site.txt").write_text(f"{VINEGAR}\n{SALT}\n")
    assert (taken(), taken()) == ([1, 1], [0, 0])
    guide.write_text("# Remove rust\n1. Use vinegar.\n")
    assert taken() == [1, 0] and [gap.step for gap in site.gaps("step")] == ["salt"]
    assert unload(site.store, ["howto/guides/rust.md"])["guides"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_moved_and_grew_counts_once(site, encoding):
    (old := site.folder / "old.txt").write_text(VINEGAR, encoding)
    site.load(queries=[old])
    (new := old.rename(site.folder / "new.txt")).write_text(f"{VINEGAR}\n{SALT}\n", encoding)
    site.load(queries=[new])
    assert site.volumes("remove rust") == {"vinegar": 1, "salt": 1}
    assert [unload(site.store, [path])["queries"] for path in (old, new)] == [0, 2]


def test_a_file_that_was_loaded_after_it_moved_may_then_change_in_any_way(site):
    site.add_queries({VINEGAR: 5}, "old.csv")
    site.load(queries=[(site.folder / "old.csv").rename(site.folder / "new.csv")])
    site.add_queries({VINEGAR: 8}, "new.csv")
    assert site.volumes("remove rust") == {"vinegar": 8}


def test_other_files_add_up_though_they_begin_alike_or_the_first_is_gone(small_site):
    with zipfile.ZipFile(first := small_site.folder / "january.zip", "w") as archive:
        archive.writestr("q.csv", f"query,count\r\n{VINEGAR},5\r\n")
    small_site.load(queries=[first])
    small_site.add_queries({VINEGAR: 5, SALT: 1}, "february.csv")
    first.unlink()
    small_site.add_queries({VINEGAR: 7, SALT: 1}, "march.csv")
    assert small_site.volumes("remove rust") == {"vinegar": 17, "salt": 2}


def test_a_file_that_moved_within_the_inbox_and_grew_counts_once(small_site):
    def volumes():
        inbox = Folder(fsspec.filesystem("file"), str(small_site.folder))
        settings = small_site.settings.model_copy(update={"settle_seconds": 0})
        load_inbox(small_site.store, settings, inbox, "queries")
        return small_site.volumes("remove rust")

    (folder := small_site.folder / "howto/queries").mkdir(parents=True)
    (folder / "a.txt").write_text(f"{VINEGAR}\n")
    assert volumes() == {"vinegar": 1}
    (folder / "a.txt").rename(folder / "b.txt").write_text(f"{VINEGAR}\n{SALT}\n")
    assert volumes() == {"vinegar": 1, "salt": 1}
    (folder / "c.txt").write_text(f"{VINEGAR}\n{SALT}\n{SALT}\n")
    assert volumes() == {"vinegar": 2, "salt": 3}


def test_a_file_is_not_taken_for_a_vanished_one_by_what_that_held_long_ago(site):
    site.add_queries({}, "today.csv")  # only a header, with which every export begins
    site.add_queries({VINEGAR: 5}, "today.csv")
    (site.folder / "today.csv").unlink()
    site.add_queries({VINEGAR: 7}, "other.csv")
    assert site.volumes("remove rust") == {"vinegar": 12}
