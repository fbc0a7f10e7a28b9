"""The export for Speech Dispatcher: a module that speaks through voiceclone's server.

The module is a configuration of `sd_generic`, which runs a shell command for each piece of text.
"""

from pathlib import Path

from voiceclone_cli.base.names import shell_line
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.tts.bundle import Bundle, Export, ascii_name, with_checksum
from voiceclone_cli.tts.family import families

_CLIENT = "voiceclone-speak.py"
_CLIENT_SOURCE = Path(__file__).with_name("speech_dispatcher_client.py")
_MODULES = "${XDG_CONFIG_HOME:-$HOME/.config}/speech-dispatcher/modules"
_URL = "http://127.0.0.1:8880/v1"


def speech_dispatcher(export: Export) -> Bundle:
    # The name goes into the module's shell command, so it has nothing that a shell reads.
    # Speech Dispatcher looks a module up in lower case, and keeps all of them in one folder.
    name = with_checksum(ascii_name(export.name).lower(), export.name)
    folder = export.folder.absolute()
    module = f"voiceclone-{name}-generic"  # Speech Dispatcher finds it by this ending
    family = families()[export.voice.family]
    files = {
        f"{module}.conf": _configuration(name, export.language).encode(),
        _CLIENT: _CLIENT_SOURCE.read_bytes(),
        f"voices/{name}{family.voice_suffixes[0]}": family.voice_bytes(export.voice),
    }
    model = ["--model", export.chosen_model] if export.chosen_model else []
    usage = f"""\
mkdir -p "{_MODULES}"
{shell_line("cp", folder / f"{module}.conf", folder / _CLIENT)} "{_MODULES}"
{shell_line("voiceclone", "serve", "--voices", folder / "voices", *model)}
# Leave that running. In another terminal:
spd-say --wait -o {module} "Hello there.\""""
    notes = [
        "Speech Dispatcher finds the module when it next starts, such as after you log in. If your"
        f' speechd.conf has AddModule lines, add: AddModule "{module}" "sd_generic" "{module}.conf"'
    ]
    return Bundle(name, files, usage, notes, marks_audio=True)


def _configuration(name: str, language: str) -> str:
    """The module's .conf file.

    sd_generic escapes the text for single quotes, and puts it in the place of $DATA. It does not
    escape $LANGUAGE, which any program can set, so the command must never hold that.
    """
    from babel import Locale

    lang = ascii_name(language_tag(language).partition("-")[0])
    client = f'python3 \\"{_MODULES}/{_CLIENT}\\" {_URL} {name} $RATE $VOLUME'
    codes = {lang, "c", *(code for code in map(str, Locale("en").languages) if len(code) == 2)}
    charsets = "".join(f'GenericLanguage "{code}" "{code}" "utf-8"\n' for code in sorted(codes))
    return f"""\
# A Speech Dispatcher module that speaks through voiceclone's server. Format 1.
# If the server has another address, change it here.
GenericExecuteSynth "printf %s \\'$DATA\\' | {client} | $PLAY_COMMAND"
GenericCmdDependency "python3"
GenericRateForceInteger 1
GenericVolumeForceInteger 1
AddVoice "{lang}" "FEMALE1" "{name}"
DefaultVoice "{name}"

# Not at full stops: the server finds the sentences, and makes the next while one is played.
GenericDelimiters "|"
# The client may double a text's length, and the server takes 4,096 characters.
GenericMaxChunkLength 2000

# On a desktop whose language is not listed, the text would be cut down to Latin-1.
{charsets}"""
