"""`make spec` runs this, to write every file of vectors again."""

from spec.generate import FOLDER, RULES, generate

for name in RULES:
    (FOLDER / name).write_text(generate(name), encoding="utf-8")
