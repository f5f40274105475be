"""Putting real values into a tool call's arguments, so that the tool receives exactly the right bytes, or refusing.

Each placeholder becomes a *hole*: one marker character in the text that is analysed. A layer, such as JavaScript, a
shell command or a patch, decodes its text, lets the layer inside it settle what each hole must hold, and then escapes
that for itself. Only holes change; the rest of the call stays as the model wrote it.
"""

from coatcheck.masking.quoting.filling import Filled, Insertion, fill
from coatcheck.masking.quoting.holes import UncertainQuoting

__all__ = ["Filled", "Insertion", "UncertainQuoting", "fill"]
