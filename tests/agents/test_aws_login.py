"""When the keys for Amazon Bedrock are read, and when Claude Code's own commands run."""

import asyncio
import json
import os
import time
from datetime import UTC, datetime

import psutil
import pytest

from coatcheck.agents.claude import aws_login
from coatcheck.agents.claude.aws_login import AwsLogin
from coatcheck.model.errors import RequestError

EXPORT = "echo export >> runs; cat keys"


@pytest.fixture
def login(tmp_path):
    def login(export=EXPORT, refresh="", **env):
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true", **env}
        return AwsLogin(env, tmp_path, export, refresh)

    return login


def write_keys(path, key_id="first", lasting=3000):
    expiry = datetime.fromtimestamp(time.time() + lasting, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    path.write_text(
        json.dumps({"Version": 1, "AccessKeyId": key_id, "SecretAccessKey": "made-up", "Expiration": expiry})
    )


def runs(folder):
    return (folder / "runs").read_text().split()


@pytest.mark.parametrize(("lasting", "exports"), [(3000, 1), (100, 2)])
def test_exported_keys_are_kept_until_shortly_before_they_expire(login, tmp_path, lasting, exports):
    async def use(login):
        await asyncio.gather(login.keys(), login.keys())
        await login.keys()

    write_keys(tmp_path / "keys", lasting=lasting)
    asyncio.run(use(login(refresh="echo refresh >> runs")))
    assert runs(tmp_path) == ["export"] * exports


def test_only_expired_keys_are_refreshed_and_not_again_at_each_retry(login, tmp_path):
    async def use(login):
        for as_expired in (False, True, True):
            login.refused(await login.keys(), as_expired=as_expired)
        write_keys(tmp_path / "keys", "second")
        return await login.keys()

    write_keys(tmp_path / "keys")
    assert asyncio.run(use(login(refresh="echo refresh >> runs"))).access_key == "second"
    assert runs(tmp_path)[:4] == ["export", "export", "export", "refresh"] and runs(tmp_path).count("refresh") == 1


def test_a_failed_refresh_is_named_without_its_output(login):
    with pytest.raises(RequestError, match=r"sign with: awsAuthRefresh failed with exit code 3\. Run that command"):
        asyncio.run(login(refresh="echo code; exit 3").keys())


def test_a_login_elsewhere_overtakes_a_waiting_refresh_which_ends_with_the_gateway(login, tmp_path, monkeypatch):
    async def use(login):
        with pytest.raises(RequestError, match="still running"):
            await login.keys()
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.01)
        write_keys(tmp_path / "keys")
        return await login.keys()

    monkeypatch.setattr(aws_login, "_SECONDS_TO_AWAIT_REFRESH", 0.05)
    assert asyncio.run(use(login(refresh="echo $$ > new; mv new pid; exec sleep 100"))).access_key == "first"
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_the_usual_chain_gets_the_variables_of_the_settings(login, tmp_path):
    write_keys(tmp_path / "chosen")
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text("[profile work]\ncredential_process = sh -c 'cat $KEYS_FILE'\n")
    others = {"AWS_ACCESS_KEY_ID": "other", "AWS_SECRET_ACCESS_KEY": "other"}
    keys = asyncio.run(login(export="", AWS_PROFILE="work", KEYS_FILE="chosen", **others).keys())
    assert (keys.access_key, keys.expires_at) == ("first", pytest.approx(time.time() + 3000, abs=120))
