import gzip
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenepool.errors import InputError
from scenepool.names import name_key, parse_names, read_names, read_text

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
words = st.from_regex(r"[a-zA-Zéü海滩]{1,8}( [a-z0-9]{1,8})?", fullmatch=True)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="names.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "Beach,forest path",
        " Beach ;; forest  path, ",
        "Beach，forest path、BEACH；Forest_Path",
        "\ufeffBeach\r\n\r\nforest\xa0path\r\n",
        "Beach\tforest path",
        "- Beach\n---\n* forest path",
        "•\tBeach\n- [x] forest path",
        "1. Beach\n(2) forest path",
        "```text\n- **Beach**\n- \x1b[32mforest path\x1b[0m\n```",
        "1、Beach\n2、forest path",
        "“Beach”, 'forest path'",
        '"Beach, forest path"',
        "['Beach', 'forest path']",
    ],
)
def test_names_are_found_however_they_are_typed(text):
    assert parse_names(text) == ("Beach", "forest path")


@pytest.mark.parametrize(
    "name",
    ["route 66", "3D cinema", "7-Eleven", "1.5 m pool", "-20 freezer", "kids'", 'the "Louvre"', "rock/stone", "🏖"],
)
def test_digits_and_marks_that_belong_to_a_name_stay(name):
    assert parse_names(name) == (name,)


def test_list_file_syntax_becomes_words_with_the_qualifier_first():
    text = "/a/airport_terminal 2\n/c/church/outdoor\n/f/forest/broadleaf 150"
    assert parse_names(text) == ("airport terminal", "outdoor church", "broadleaf forest")


def test_the_items_of_an_iterable_are_not_split():
    assert parse_names(iter(["Paris, Texas", " ", "- beach"])) == ("Paris, Texas", "beach")


def test_blank_text_has_no_names():
    assert parse_names(" ,\n;") == ()


def test_the_key_ignores_case_width_and_underscores():
    assert name_key(" Ｃafe\u0301_ Bar ") == "café bar"


def test_the_limits_are_exact_and_an_endless_list_is_refused():
    assert len(parse_names(map(str, range(5000)))) == 5000
    assert parse_names("- " + "x" * 200) == ("x" * 200,)
    with pytest.raises(InputError, match="5,000 names"):
        parse_names(map(str, itertools.count()))
    for name in ("x" * 201, "- " * 10**5 + "x"):
        with pytest.raises(InputError, match="200 characters"):
            parse_names(name)


@quick
@given(st.lists(words), st.sampled_from([",", "; ", "\r\n", "，"]), st.sampled_from(["{}", "- {}", "3) {}", '"{}"']))
def test_separators_and_decoration_do_not_change_the_names(names, separator, form):
    assert parse_names(separator.join(map(form.format, names))) == parse_names(names)


@quick
@given(st.text(max_size=60) | st.text("/ab1_.-) \"',\n", max_size=30))
def test_any_text_gives_distinct_names_that_parse_to_themselves(text):
    names = parse_names(text)
    keys = {name_key(name) for name in names}
    assert len(keys) == len(names)
    assert "" not in keys
    assert parse_names(names) == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["café\r\nKüche", "beach\r\ncafé\r\nkitchen", "child’s room", "plage\r\nforêt", "forêt", "château"]
)
def test_short_western_files_decode_in_every_encoding(text, encoding, saved):
    assert read_text(saved(text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("海滩\n厨房\n森林", "gbk"),
        ("пляж\nкухня", "cp1251"),
        ("海岸\nキッチン", "cp932"),
        ("παραλία\nκουζίνα", "cp1253"),
        ("חוף\nמטבח\nיער", "cp1255"),
        ("ชายหาด\nห้องครัว", "cp874"),
    ],
)
def test_other_windows_code_pages_decode(text, encoding, saved):
    assert read_names(saved(text.encode(encoding))) == tuple(text.split())


@pytest.mark.parametrize(
    "text",
    [
        'beach\r\n"Paris, Texas"\r\n',
        'Scene,,\r\nbeach,,\r\n,,\r\n"Paris, Texas",,\r\n',
        'sep=;\r\n"scene_name"\r\n;"beach"\r\n;"Paris, Texas"',
        "Our holiday\r\n\r\nName\r\nbeach\r\nParis, Texas\r\n",
        '# My list\nbeach,"Paris, Texas"',
    ],
)
def test_a_one_column_csv_gives_its_cells(text, saved):
    assert read_names(saved(text, "names.csv")) == ("beach", "Paris, Texas")


def test_a_text_file_may_have_several_names_to_a_line(saved):
    assert read_names(saved("beach, forest\nbar, pub\n")) == ("beach", "forest", "bar", "pub")


@pytest.mark.parametrize(
    ("content", "name", "reason"),
    [
        ("", "names.txt", "no names"),
        ("scene\r\n", "names.csv", "no names"),
        (" \r\n,,\r\n", "names.csv", "no names"),
        ("beach, outdoor\nbar, indoor", "names.csv", "several columns"),
        ("beach\t1\nbar\t2", "names.txt", "several columns"),
        ("name, count\nbar, 2", "names.txt", "several columns"),
        (gzip.compress(b"beach", mtime=0), "names.gz", "not plain text"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(content, name, reason, saved):
    with pytest.raises(InputError, match=reason):
        read_names(saved(content, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt cannot be read"):
        read_names(tmp_path / "gone.txt")
