"""One project's secrets, and the one door to masking. No other package imports `vault`.

A *project* is the folder that coatcheck starts in, or its repository; `identity` keeps it the same when it moves.
Its *sources* are where its certain secrets come from: secret files, the environment and the user's lists. Its
*protection* joins those with its part of the vault. A *workspace* is what a command starts from: the open vault, and
the protection of this project and of any other that history names. A *holding* is one secret in the vault.

`requests` masks what goes to a provider, `storage` what goes to the store, and `texts` plain text.
"""
