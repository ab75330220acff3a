"""The one reader of attached tables and texts."""

import pytest

from mothership.broker import previews

BOATS = [["buque", "puerto", "toneladas"], ["Peñón", "Colón", "12,5"], ["Sol; II", "", "3"]]
SEMICOLONS = 'buque;puerto;toneladas\r\nPeñón;Colón;12,5\r\n"Sol; II";;3\r\n'


def table(content):
    return previews.read("a.CSV", content.encode() if isinstance(content, str) else content).table


def cells(content):
    found = table(content)
    return [found.headings, *found.rows]


@pytest.mark.parametrize(
    "content",
    [
        *(SEMICOLONS.encode(each) for each in ("utf-8", "utf-8-sig", "cp1252", "utf-16")),
        SEMICOLONS.encode("utf-16-le"),
        SEMICOLONS.replace("Colón", "\x1b[32mColón\x1b[0m"),
        "sep=;\r\n" + SEMICOLONS,
        SEMICOLONS.replace("\r\n", "\r"),
        "\n" + SEMICOLONS.replace("\r\n", "\n\n;;\n \n"),
        'buque, puerto, toneladas\nPeñón, Colón, "12,5"\nSol; II,, 3',
        "buque\tpuerto\ttoneladas\nPeñón\tColón\t12,5\nSol; II\t\t3",
        "buque|puerto|toneladas\nPeñón|Colón|12,5\nSol; II||3",
    ],
)
def test_a_table_is_the_same_however_it_was_saved(content):
    assert cells(content) == BOATS
    assert (table(content).total_rows, table(content).title) == (2, [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("toneladas\n12,5\n1.300,25", [["toneladas"], ["12,5"], ["1.300,25"]]),
        ("name\nAlba, SA\nSol\nMar", [["name"], ["Alba, SA"], ["Sol"], ["Mar"]]),
        ("Alba;12,5\nSol;3,1", [["Alba", "12,5"], ["Sol", "3,1"]]),
        ("id,tags\n1,a;b\n2,c;d", [["id", "tags"], ["1", "a;b"], ["2", "c;d"]]),
        ("a,b\n1,2,3\n4", [["a", "b", ""], ["1", "2", "3"], ["4", "", ""]]),
        ('name,\n"two\nlines",007', [["name", ""], ["two\nlines", "007"]]),
        ("lat;lon\n8,5;-79,5\n8,6;-79,4", [["lat", "lon"], ["8,5", "-79,5"], ["8,6", "-79,4"]]),
        ("Fixes,\n,\nlat,lon\n8.5,-79.5", [["lat", "lon"], ["8.5", "-79.5"]]),
        ("Hours\nboat,2023,2024\nAlba,1,2", [["boat", "2023", "2024"], ["Alba", "1", "2"]]),
        ("name,n\nO'Brien,1\nD'Arc,2", [["name", "n"], ["O'Brien", "1"], ["D'Arc", "2"]]),
        ("", [[]]),
    ],
)
def test_no_value_is_divided_or_lost(content, expected):
    assert cells(content) == expected


@pytest.mark.parametrize("title", ["Descargas, marzo\n\n", "Descargas, marzo;;\n;;\n"])
def test_a_title_is_not_taken_for_the_headings(title):
    assert table(title + SEMICOLONS).title == ["Descargas, marzo"]
    assert cells(title + SEMICOLONS) == BOATS


@pytest.mark.parametrize(("encoding", "assumed"), [("utf-8", None), ("cp1252", "Windows-1252")])
def test_the_encoding_is_that_of_the_whole_file_and_a_guess_is_named(encoding, assumed):
    preview = previews.read("a.csv", ("name\n" + "Alba\n" * 60_000 + "Peñón\n").encode(encoding))

    assert preview.assumed_encoding == assumed


def test_it_says_what_it_cut():
    row = ",".join(["1"] * 60)
    found = table(f"{row}\n\n{'x' * 160_000},2\n" + f"{row}\n\n" * 300 + f"{row},last")

    assert (len(found.rows), found.total_rows) == (200, 302)
    assert (len(found.headings), found.total_columns) == (50, 61)
    assert (found.rows[0][:2], found.shortened_cells) == (["x" * 500 + "…", "2"], 1)


def test_a_quote_that_would_swallow_rows_makes_it_a_text():
    content = 'name,length\n\nAlba,"40\nSol,30\n'
    text = previews.read("a.csv", content.encode()).text

    assert (text.text, text.bad_line) == (content, 3)


def test_a_text_is_decoded_as_a_table_is_and_other_bytes_are_not_shown():
    text = previews.read("a.txt", "ñ€".encode("cp1252") * 15_000).text

    assert (text.text, text.is_cut) == ("ñ€" * 10_000, True)
    assert previews.read("a.csv", b"PK\3\4\0\0") == previews.Preview()
    assert previews.read("a.bin", b"a,b") == previews.Preview()


async def test_only_its_owner_gets_a_preview(rig):
    broker = await rig.broker()
    async with broker.talk() as talk:
        (file,) = (await talk.ask("!echo 'a;b' > t.csv; agent attach t.csv")).custom("attachment")
        path = f"/v1/conversations/{talk.id}/attachments/{file['id']}/preview"
        async with broker.http(talk.client.token) as owner, broker.http(broker.token()) as other:
            assert (await owner.get(path)).json()["table"]["headings"] == ["a", "b"]
            assert (await other.get(path)).status_code == 404
            assert (await owner.get(path.replace(file["id"], "%00"))).status_code == 404
