#!/bin/sh
# Usage: tools/debian.sh ARCHITECTURE APT_GET_ARGUMENT...
# apt-get on Debian 12's packages and sources for any architecture, through this machine's own mirrors. It keeps its
# lists in build/apt, takes nothing to be installed, and so needs no root and changes nothing in the system.
set -eu

architecture=$1
shift
state=$(cd "$(dirname "$0")/.." && pwd)/build/apt/$architecture

private_apt() {
  apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o APT::Sandbox::User="$(id -un)" \
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$state/lists" \
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Acquire::Languages=none -o Debug::NoLocking=1 "$@"
}

if [ ! -e "$state/ready" ]; then
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  : >"$state/status"
  kind=deb
  if [ "$architecture" = source ]; then kind=deb-src; fi
  # shellcheck disable=SC2016 # these variables are apt's
  apt-get indextargets --format "$kind"' $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Codename: bookworm' |
    sort -u >"$state/sources.list"
  [ -s "$state/sources.list" ] || { echo "apt does not know Debian 12 (bookworm): run apt-get update" >&2 && exit 1; }
  private_apt update
  touch "$state/ready"
fi
private_apt "$@"
