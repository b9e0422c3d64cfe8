# Shared by the tests in this folder, which need a real systemd. They take no arguments, and stop at the first miss.
set -Eeuo pipefail
# A command may fail on purpose within `$(...)`.
trap '((BASH_SUBSHELL)) || echo "FAILED ${0##*/}, line $LINENO: $BASH_COMMAND" >&2' ERR
script=$(realpath "$0")
here=${script%/*}

# Runs the calling script again, beside a systemd of its own, with these arguments.
enter_sandbox() {
  env -i IS_INSIDE=1 HOME=/root LANG=C.UTF-8 PATH="$here/../../../bin:$here/../conformance/tools:$(dirname "$(command -v node)"):/usr/sbin:/usr/bin" \
    "$here/../conformance/with-systemd" "$script" "$@" </dev/null || exit
}

if [[ ${IS_INSIDE:-} ]]; then
  rm -rf /etc/salt /etc/brine /srv/salt /srv/pillar /usr/sbin/policy-rc.d
  mkdir -p /etc/brine /srv/salt
  echo 'file_client: local' >/etc/brine/minion
fi

# gives TEST ARGUMENT...: the result of brine-call must pass a jq test, whatever its exit status.
gives() { { brine-call --out=json --log-level=quiet "${@:2}" || true; } | holds ".local | $1"; }

# Shows what a command said only if it fails.
quietly() { local said; said=$("$@" 2>&1) || { printf '%s failed:\n%s\n' "$*" "$said" >&2; return 1; }; }
eventually() { for _ in {1..300}; do "$@" &>/dev/null && return; sleep 0.1; done; quietly "$@"; }
fails_with() { local said; ! said=$("${@:2}" 2>&1) && grep -q -- "$1" <<<"$said" || { echo "$said" >&2; return 1; }; }

# The checkout as it is now, without what is built or ignored.
copy_source() {
  mkdir "$1"
  (cd "$here/../../.." && git ls-files -zco --exclude-standard ':!test' | tar -c --null --ignore-failed-read -T -) | tar -xC "$1"
}

# download_packages FOLDER NAME...: what this host lacks of them, for `install_packages FOLDER` in the sandbox.
download_packages() {
  apt-get --simulate --no-install-recommends install "${@:2}" |
    awk '/^Inst/ { print $2 }' | env -C "$1" xargs -r apt-get -qq -o APT::Sandbox::User=root download
}
install_packages() { quietly find "$1" -maxdepth 1 -name '*.deb' -exec env DEBIAN_FRONTEND=noninteractive dpkg --install {} +; }
