#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# serve.sh MEMWEIRCTL: whom "trace serve" answers, and whom it refuses. Loopback only.
set -euo pipefail
# shellcheck source=tests/host/lib.sh
. "$(dirname "$0")/../lib.sh"

tool=$1
sample=$ROOT/tests/host/trace/version-1.trace
server=
trap 'kill $server 2>/dev/null || true; rm -rf "$WORK"' EXIT
mkfifo "$WORK/url"

start() {
	"$tool" trace serve "$sample" --port 0 "$@" >"$WORK/url" &
	server=$!
	read -r url <"$WORK/url"
	site=${url%/*}
}

stop() {
	kill "$server"
	wait "$server" || fail "the server did not end cleanly"
}

# answers STATUS CURL-ARGUMENT...
answers() {
	expect 0 "^$1\$" curl -s --noproxy '*' -m 20 -o "$WORK/body" -w '%{http_code}' "${@:2}"
}

start --ui 'http://127.0.0.1/"><b>'
[[ $url == http://127.0.0.1:*/ ]] || fail "it listens on $url"
capture=(-X POST -H 'X-Memweir-Token: none')
# A connection that says nothing holds up no other.
exec 3<>"/dev/tcp/127.0.0.1/${site##*:}"
answers 200 -m 5 "$url"
expect 1 '' grep '<b>' "$WORK/body"
answers 200 -H 'Host: localhost:9' "$url"
answers 200 "${capture[@]}" -H "Origin: $site" "$site/capture?seconds=1"
expect 0 '' cmp "$WORK/body" <("$tool" trace export "$sample")
answers 200 "${capture[@]}" "$site/recording"
expect 0 '' cmp "$WORK/body" "$sample"
for host in rebound.example 127.0.0.1.example localhost.example ''; do
	answers 403 -H "Host:$host" "$url"
done
for origin in http://other.example http://127.0.0.1:1 null; do
	answers 403 "${capture[@]}" -H "Origin: $origin" "$site/capture?seconds=1"
done
answers 403 -X POST "$site/capture?seconds=1"
answers 404 "$site/capture?seconds=1"
answers 400 "${capture[@]}" "$site/capture?seconds=61"
answers 400 "${capture[@]}" "$site/capture?seconds=soon"
expect 1 'Address already in use' "$tool" trace serve "$sample" --port "${site##*:}"
stop

start --token
[[ $url =~ \?token=[0-9a-f]{32}$ ]] || fail "no token in $url"
answers 200 "$url"
answers 403 "$site/"
answers 403 "${url%?}"
answers 403 "${capture[@]}" "$site/capture?seconds=1"
answers 200 -X POST -H "X-Memweir-Token: ${url#*=}" "$site/capture?seconds=1"
stop

expect 2 'not an IP address' "$tool" trace serve "$sample" --listen everywhere
expect 2 'no http or https' "$tool" trace serve "$sample" --ui 'javascript:0'
passed
