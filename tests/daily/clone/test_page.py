"""The example in docs/api/staging.md runs as written."""

from tests.blackbox.manual.examples import follow, read_page


def test_the_example_prints_what_it_says(lake, capsys):
    follow(read_page("docs/api/staging.md"), lake.tarn, capsys)
