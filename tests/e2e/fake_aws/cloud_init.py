"""What an image and cloud-init do at the first boot, as a shell script. It knows only the settings that Ingot uses."""

import base64
import gzip
from shlex import join, quote

import yaml

from .messages import Violation

KNOWN = {"bootcmd", "hostname", "runcmd", "ssh_authorized_keys", "user", "users", "write_files"}
WITHOUT_EFFECT = {"disable_root", "package_update", "package_upgrade", "preserve_hostname", "ssh_pwauth", "ssh"}
USER_SETTINGS = {"name", "ssh_authorized_keys", "sudo", "shell", "groups", "lock_passwd"}


def write(path, text, append=False):
    encoded = base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()
    return f'mkdir -p "$(dirname {quote(path)})"; echo {encoded} | base64 -d {">>" if append else ">"} {quote(path)}'


def _user(name, keys, sudo):
    lines = [f"id {quote(name)} >/dev/null 2>&1 || useradd -m -s /bin/bash {quote(name)}"]
    lines.append(write(f"/home/{name}/.ssh/authorized_keys", "".join(f"{key.strip()}\n" for key in keys), append=True))
    lines.append(f"chown -R {quote(name)}: /home/{quote(name)}/.ssh; chmod -R go= /home/{quote(name)}/.ssh")
    for rule in [sudo] if isinstance(sudo, str) else sudo or []:
        lines.append(write("/etc/sudoers.d/90-cloud-init-users", f"{name} {rule}\n", append=True))
    return lines


def _commands(commands):
    return [f"sh -c {quote(each if isinstance(each, str) else join(map(str, each)))} || true" for each in commands]


def _file(entry):
    content, encoding = entry.get("content", ""), entry.get("encoding", "")
    content = base64.b64decode(content) if encoding in ("b64", "base64") else content
    return [
        write(entry["path"], content, entry.get("append", False)),
        join(["chmod", entry.get("permissions", "0644"), entry["path"]]),
    ]


def settings_in(user_data):
    text = (gzip.decompress(user_data) if user_data.startswith(b"\x1f\x8b") else user_data).decode()
    if text.startswith("#!"):
        return {
            "write_files": [{"path": "/run/user-data", "content": text, "permissions": "0700"}],
            "runcmd": ["/run/user-data"],
        }
    if text and not text.startswith("#cloud-config\n"):
        raise Violation("the user data is neither #cloud-config nor a script")
    settings = yaml.safe_load(text) or {}
    unknown = settings.keys() - KNOWN - WITHOUT_EFFECT
    unknown |= {key for user in settings.get("users", []) if user != "default" for key in user.keys() - USER_SETTINGS}
    if unknown:
        raise Violation(f"fake_aws does not know cloud-init's `{min(unknown)}` yet")
    return settings


def first_boot(user_data, login_user, key_pair):
    settings = settings_in(user_data)
    login_user = settings.get("user", {}).get("name", login_user)
    lines = _commands(settings.get("bootcmd", []))
    lines += [line for entry in settings.get("write_files", []) for line in _file(entry)]
    if name := settings.get("hostname"):
        lines += [write("/etc/hostname", f"{name}\n"), join(["hostname", name])]
        lines.append(f'echo "$address" {quote(name)} >>/etc/hosts')
    for user in settings.get("users", ["default"]):
        if user == "default":
            lines += _user(login_user, [*key_pair, *settings.get("ssh_authorized_keys", [])], "ALL=(ALL) NOPASSWD:ALL")
        else:
            lines += _user(user["name"], user.get("ssh_authorized_keys", []), user.get("sudo"))
    return lines + _commands(settings.get("runcmd", []))
