"""How much detection finds, and how much ordinary code it changes. Run `make eval`.

The examples are model-written and model-labelled. They were written apart from the rules, without reading them, and
the formats come from the model's knowledge of each vendor, unchecked against live tokens. They are not real leaks.

Recall. Seeded generators fill the templates in `templates/`, so the repository holds no token. Each example is scanned
alone through the public API, with default settings, in an empty project with an empty home and environment. A secret
is found only if findings, of any type, cover every character of it, a vendor's constant prefix aside.

- Vendor tokens: each format in five surroundings. Those with no telling prefix stand near the vendor's name.
  Tokens have the right shape, but no inner checksum.
- Contextual secrets: each snippet with three values, human-style or random.
- Emails, phones, cards, IBANs and SSNs: each snippet with twelve values that pass checksums and numbering plans.

A hash of each template (a token's format, or a snippet) puts it in the `open` half or the `held-out` half. `--misses`
prints the open half's misses, for mending rules. The held-out half's are never printed, so its figure is the one to
quote; do not write rules from `templates/`, which holds both halves. Each half must reach the target.

False alarms. Every line that a finding touches counts as changed, even if it holds a real secret or phone number.
Only email addresses are set aside: EMAIL findings whose ending is a likely top-level domain. The corpora are those of
the machine that runs the evaluation, so the figures vary with what is installed:

- Python's standard library: every `.py` file outside `site-packages`.
- Installed packages: every `.py` file in this interpreter's `site-packages`.
- npm: every `.js`, `.cjs` and `.mjs` file of the `npm` on the PATH, with the modules that it bundles.

Folders named `test`, `tests` or `idle_test` hold keys and passwords on purpose, so they form a corpus of their own,
which is reported but has no target. Nothing else is left out.
"""
