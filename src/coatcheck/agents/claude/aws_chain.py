"""A program that prints the keys which AWS's usual chain finds, in the form of a `credential_process`.

botocore reads only its own process's variables, and may ask on the terminal or run a command that reads standard input.
So it runs apart, with the variables of Claude Code's settings, and with neither of those.
"""

import json
import os

from botocore.session import Session


def main() -> None:
    # A profile that is passed here beats keys in the environment, as it does for Claude Code.
    credentials = Session(profile=os.getenv("AWS_PROFILE")).get_credentials()
    if credentials:
        keys = credentials.get_frozen_credentials()
        # There is no public way to it. `aws configure export-credentials` reads the same attribute.
        expiry = getattr(credentials, "_expiry_time", None)
        printed = {"AccessKeyId": keys.access_key, "SecretAccessKey": keys.secret_key, "SessionToken": keys.token}
        print(json.dumps({**printed, "Expiration": expiry and expiry.isoformat()}))


if __name__ == "__main__":
    main()
