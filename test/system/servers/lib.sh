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
