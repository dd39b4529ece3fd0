"""Parses and runs the manual's examples."""
import re

# Matches an `sql` block, and the `text` block with its expected output if there is one.
EXAMPLE = re.compile(r"(?P<skip><!-- needs (?:Citus|TimescaleDB) -->\n)?"
                     r"```sql\n(?P<sql>.*?)```\n"
                     r"(?:\n?```text\n(?P<output>.*?)```\n)?", re.DOTALL)
SEPARATOR = "-- next example --"


def find_examples(text):
    return [example for example in EXAMPLE.finditer(text) if not example["skip"]]


def normalize_output(output):
    return "".join(line.rstrip() + "\n" for line in output.strip("\n").splitlines())


def run_examples(db, text, setup=""):
    """Runs setup and the examples of the page text. Returns text with the actual output blocks."""
    examples = find_examples(text)
    result = db.run_psql(
        setup + "".join(f"{example['sql']}\\echo {SEPARATOR}\n" for example in examples),
        "--pset=footer=off")
    assert result.returncode == 0, result.stderr
    for example, output in reversed(list(zip(examples, result.stdout.split(SEPARATOR)))):
        if example["output"] is not None:
            start, end = example.span("output")
            text = text[:start] + normalize_output(output) + text[end:]
    return text
