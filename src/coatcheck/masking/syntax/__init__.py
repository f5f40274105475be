"""The one reading of a tool call, and putting values into it so that each consumer reads back exactly the value.

Each placeholder becomes a *hole*: one marker character in the text that is read. Reading goes from the tool's argument
inwards. The reader of a *syntax* (JavaScript, shell, YAML, a URL) finds the context of each hole, pushes a *layer* that
can encode for that context, and hands the decoded text to the syntax inside it. Filling goes the other way: the value
passes through the hole's layers, innermost first. A layer that cannot write the value refuses, and the call is blocked.

The same reading yields the call's *steps*: the commands that it runs and the files that it writes. *Originals* are the
texts that the model may have copied from; what it copied goes back byte for byte.
"""

from coatcheck.masking.syntax.files.changes import Originals
from coatcheck.masking.syntax.holes import EXPANSION, HOLE, UNKNOWN, Hole, Holes, UncertainQuoting
from coatcheck.masking.syntax.reading import Filled, Insertion, Reading, read_call, read_script
from coatcheck.masking.syntax.shell.printing import printed
from coatcheck.masking.syntax.shell.sed import as_extended, line_edits

__all__ = [
    "EXPANSION",
    "HOLE",
    "UNKNOWN",
    "Filled",
    "Hole",
    "Holes",
    "Insertion",
    "Originals",
    "Reading",
    "UncertainQuoting",
    "as_extended",
    "line_edits",
    "printed",
    "read_call",
    "read_script",
]
