"""Where secrets are in a text. Nothing here remembers a text or touches a file, apart from loading its own rules.

`detector.Detector` is the way in. It works on UTF-8 bytes and runs the finders below.

- A **detection** is a span that a rule takes for a secret, with its kind and its label.
- A **shape** is a pattern that marks a secret wherever it stands, such as a vendor's prefix (`shapes`).
- **Context** is what marks a value that has no shape: a name, a place or the command that printed it (`context`).
- **Personal data** is found by checksums and by the words beside it (`personal`), people's names by a model (`ner`).
- A **known value** is one that masking has learned. `known` finds it again in each of its spellings.
- A detection is **certain** if it has a shape or is too random to be anything else. Any other is a **guess**.
- A **label** is what a placeholder calls its secret (`labels`). A name's **grade** is how clearly it says that its
  value is a secret (`names`).
- A **stand-in** only takes a secret's place, as `<your-key>` does. A **weak** value is a real one that is too common
  to be masked everywhere (`values`).
- A **view** is another reading of a text, such as the text without its escapes, with the way back (`views`).
- A **blob** is data in base64, inside which no rule may match (`blobs`).
"""
