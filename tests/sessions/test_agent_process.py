import asyncio
import os
import signal

from coatcheck.sessions.driven.agent_process import AgentProcess


def test_an_agent_hears_signals_that_its_starter_holds(tmp_path):
    async def exit_code():
        process = await AgentProcess.start(["/bin/cat"], {}, tmp_path)
        os.kill(process.pid, signal.SIGTERM)
        await process.wait(5)
        code = process.exit_code
        await process.close_pipes()
        return code

    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        assert asyncio.run(exit_code()) == -signal.SIGTERM
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
