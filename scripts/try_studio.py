"""Start the installed `voiceclone studio` with these arguments, and fetch each file of its page."""

import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

STATIC = Path(__file__).parent.parent / "voiceclone_cli/studio/static"

command = ["voiceclone", "studio", "--no-browser", *sys.argv[1:]]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
    try:
        assert studio.stdout
        address, token = studio.stdout.readline().strip().split("?")
        for file in STATIC.iterdir():
            with build_opener(ProxyHandler({})).open(
                f"{address}static/{file.name}?{token}"
            ) as reply:
                assert reply.read(), file.name
    finally:
        studio.terminate()
print(f"The studio served its {len(list(STATIC.iterdir()))} files.")
