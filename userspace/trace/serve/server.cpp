// SPDX-License-Identifier: GPL-2.0-only
// The only user of libevent.
//
// Any page in the user's browser can send requests here.  A foreign Host is DNS rebinding, a
// foreign Origin is another site, and the header that a capture needs cannot be set by a form.
#include "trace/serve/server.h"

#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "output/html.h"
#include "perf/tracepoint.h"

#include <arpa/inet.h>
#include <csignal>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <memory>
#include <unistd.h>

namespace memweir::trace {
namespace {

constexpr int patience_seconds = 10;
constexpr Nanoseconds longest_capture = 60 * second;

constexpr std::string_view page = R"html(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>memweir trace</title>
<style>
:root { color-scheme: light dark; font: 16px system-ui, sans-serif }
body { max-width: 36rem; margin: 3rem auto; padding: 0 1rem }
button, input { font: inherit; padding: .4rem .8rem }
</style>
<body data-ui="@UI@"><h1>memweir trace</h1>
<form id="form">
<label>Seconds <input id="seconds" type="number" value="2" min="0.1" max="60" step="0.1" required></label>
<button id="capture">Capture</button></form>
<p id="state" role="status">Nothing has been captured yet.</p>
<button id="open" disabled>Open in Perfetto</button>
<button id="save" disabled>Save for Perfetto</button>
<button id="keep" disabled>Save the recording</button>
<script>
const $ = id => document.getElementById(id);
const ui = new URL(document.body.dataset.ui);
const token = new URLSearchParams(location.search).get('token') ?? '';
let trace;
async function post(path) {
  const reply = await fetch(path, {method: 'POST', headers: {'X-Memweir-Token': token || 'none'}});
  if (!reply.ok) throw new Error(await reply.text());
  return reply.arrayBuffer();
}
function save(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement('a'), {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
const fail = error => { $('state').textContent = `Failed: ${error.message}`; };
$('form').onsubmit = async event => {
  event.preventDefault();
  $('capture').disabled = true;
  $('state').textContent = 'Capturing...';
  try {
    trace = await post(`/capture?seconds=${$('seconds').value}`);
    $('state').textContent = `Captured ${Math.ceil(trace.byteLength / 1024)} KiB.`;
    $('open').disabled = $('save').disabled = $('keep').disabled = false;
  } catch (error) {
    fail(error);
  }
  $('capture').disabled = false;
};
$('save').onclick = () => save(trace, 'memweir.pftrace');
$('keep').onclick = () => post('/recording').then(bytes => save(bytes, 'memweir.trace'), fail);
$('open').onclick = () => {
  const viewer = window.open(ui);
  if (!viewer) return fail(new Error('the browser blocked the new window'));
  const ping = setInterval(() => viewer.postMessage('PING', ui.origin), 100);
  addEventListener('message', function ready(event) {
    if (event.source !== viewer || event.data !== 'PONG') return;
    clearInterval(ping);
    removeEventListener('message', ready);
    viewer.postMessage({perfetto: {buffer: trace, title: 'memweir'}}, ui.origin);
  });
};
</script></body></html>
)html";

constexpr int forbidden = 403;
constexpr const char* binary = "application/octet-stream";

void reply(evhttp_request* request, int status, std::string_view body,
           const char* type = "text/plain; charset=utf-8")
{
    for (const auto& [name, value] :
         {std::pair("Content-Type", type),
          {"Cache-Control", "no-store"},
          {"X-Content-Type-Options", "nosniff"},
          {"Referrer-Policy", "same-origin"},
          {"Content-Security-Policy", "default-src 'none'; connect-src 'self'; script-src "
                                      "'unsafe-inline'; style-src 'unsafe-inline'; "
                                      "frame-ancestors 'none'"}}) {
        evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
    }
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
    evhttp_send_reply(request, status, nullptr, nullptr);
}

std::string value_in(const evkeyvalq* pairs, const char* key)
{
    const char* value = evhttp_find_header(pairs, key);
    return value != nullptr ? value : "";
}

std::string parameter(const evhttp_uri* target, const char* key)
{
    evkeyvalq pairs{};
    const char* query = evhttp_uri_get_query(target);
    evhttp_parse_query_str(query != nullptr ? query : "", &pairs);
    std::string value = value_in(&pairs, key);
    evhttp_clear_headers(&pairs);
    return value;
}

// In a time that does not depend on how much of it is right.
bool same_secret(std::string_view given, std::string_view secret)
{
    unsigned difference = given.size() != secret.size() ? 1 : 0;
    for (std::size_t i = 0; i < std::min(given.size(), secret.size()); i++) {
        difference |= static_cast<unsigned char>(given[i] ^ secret[i]);
    }
    return difference == 0;
}

// An end of a connection, as /proc/net/tcp spells it.
std::string spell_end(const sockaddr_in6& end)
{
    const std::string_view bytes(reinterpret_cast<const char*>(&end), sizeof(end));
    const std::string_view address = end.sin6_family == AF_INET6
                                         ? bytes.substr(offsetof(sockaddr_in6, sin6_addr), 16)
                                         : bytes.substr(offsetof(sockaddr_in, sin_addr), 4);
    std::string text;
    for (std::size_t at = 0; at < address.size(); at += 4) {
        text += fmt::format("{:08X}", peek<std::uint32_t>(address, at));
    }
    return fmt::format("{}:{:04X}", text, ntohs(end.sin6_port));
}

// Whose the other end is, if it is on this machine.  One that has been closed reads as root's, so
// only an established one counts.
std::optional<std::uint64_t> user_behind(evhttp_request* request)
{
    const int fd = bufferevent_getfd(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
    sockaddr_in6 ours{};
    sockaddr_in6 theirs{};
    socklen_t size = sizeof(ours);
    if (getsockname(fd, reinterpret_cast<sockaddr*>(&ours), &size) != 0 ||
        getpeername(fd, reinterpret_cast<sockaddr*>(&theirs), &size) != 0) {
        return std::nullopt;
    }
    const std::string table =
        read_file(ours.sin6_family == AF_INET6 ? "/proc/net/tcp6" : "/proc/net/tcp", 64 * MiB);
    const std::size_t at =
        table.find(fmt::format(": {} {} 01 ", spell_end(theirs), spell_end(ours)));
    auto words = split(std::string_view(table).substr(std::min(at, table.size()), 200), ' ');
    std::erase(words, "");
    return words.size() > 7 ? to_unsigned(words[7]) : std::nullopt;
}

bool is_from_our_user(evhttp_request* request)
{
    const char* behind_sudo = getuid() == 0 ? std::getenv("SUDO_UID") : nullptr;
    const auto user = user_behind(request);
    return user &&
           (*user == getuid() || (behind_sudo != nullptr && user == to_unsigned(behind_sudo)));
}

struct Server {
    const Service& service;
    bool loopback = true;
    bool always_asks = true; // for the token, even of our own user
    std::string token;

    [[nodiscard]] bool is_our_host(std::string_view host) const;
    void answer(evhttp_request* request) const;
};

// Any port will do, as ssh may forward another.  No one else can point a number at us.
bool Server::is_our_host(std::string_view host) const
{
    const bool bracketed = host.starts_with('[');
    const std::string name =
        to_lower(bracketed ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':')));
    char own[256] = "";
    gethostname(own, sizeof(own) - 1);
    in6_addr number{};
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, name.c_str(), &number) == 1) {
        return !loopback || name.starts_with("127.") || name == "::1";
    }
    return name == "localhost" || (!loopback && name == to_lower(own));
}

void Server::answer(evhttp_request* request) const
{
    const evkeyvalq* headers = evhttp_request_get_input_headers(request);
    const evhttp_uri* target = evhttp_request_get_evhttp_uri(request);
    const char* named = evhttp_uri_get_path(target);
    const std::string_view path = named != nullptr ? named : "";
    const std::string host = value_in(headers, "Host");
    const bool get = evhttp_request_get_command(request) == EVHTTP_REQ_GET;
    const std::string given =
        get ? parameter(target, "token") : value_in(headers, "X-Memweir-Token");
    if (!is_our_host(host)) {
        reply(request, forbidden, "this server does not go by that Host name");
    } else if (const char* from = evhttp_find_header(headers, "Origin");
               from != nullptr && from != "http://" + host) {
        reply(request, forbidden, "requests from other origins are refused");
    } else if (!same_secret(given, token) &&
               (always_asks || (!get && given.empty()) || !is_from_our_user(request))) {
        reply(request, forbidden, "the token is wrong: use the address that memweirctl printed");
    } else if (get && path == "/") {
        reply(request, HTTP_OK, replace_all(page, "@UI@", escape_html(service.ui)),
              "text/html; charset=utf-8");
    } else if (!get && path == "/recording") {
        reply(request, HTTP_OK, service.recording(), binary);
    } else if (!get && path == "/capture") {
        const Nanoseconds length = parse_duration(parameter(target, "seconds") + 's');
        if (length <= 0 || length > longest_capture) {
            throw UsageError("a capture lasts up to 60 seconds");
        }
        reply(request, HTTP_OK, service.capture(length), binary);
    } else {
        reply(request, HTTP_NOTFOUND, "there is no such page");
    }
}

void take_request(evhttp_request* request, void* server)
{
    try {
        static_cast<const Server*>(server)->answer(request);
    } catch (const UsageError& error) {
        reply(request, HTTP_BADREQUEST, error.what());
    } catch (const Error& error) {
        reply(request, HTTP_INTERNAL, fmt::format("{}. {}", error.what(), error.cure()));
    }
}

} // namespace

void serve(const std::string& address, unsigned port, const Service& service)
{
    const std::string host = address.find(':') != address.npos ? '[' + address + ']' : address;
    union {
        sockaddr any;
        sockaddr_in four;
        sockaddr_in6 six;
    } place{.six = {}};
    int size = sizeof(place);
    if (evutil_parse_sockaddr_port(host.c_str(), &place.any, &size) != 0) {
        throw UsageError(quote(address) + " is not an IP address", "for example 127.0.0.1");
    }
    place.four.sin_port = htons(static_cast<std::uint16_t>(port)); // the same place in both

    // A capture blocks the loop, and time-outs must count from its end.
    const std::unique_ptr<event_config, void (*)(event_config*)> config(event_config_new(),
                                                                        event_config_free);
    event_config_set_flag(config.get(), EVENT_BASE_FLAG_NO_CACHE_TIME);
    const std::unique_ptr<event_base, void (*)(event_base*)> loop(
        event_base_new_with_config(config.get()), event_base_free);
    const std::unique_ptr<evhttp, void (*)(evhttp*)> http(evhttp_new(loop.get()), evhttp_free);
    evconnlistener* listener =
        !loop ? nullptr
              : evconnlistener_new_bind(loop.get(), nullptr, nullptr,
                                        LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC |
                                            LEV_OPT_CLOSE_ON_FREE,
                                        -1, &place.any, size);
    socklen_t length = sizeof(place);
    std::uint64_t secret[2];
    if (listener == nullptr || evhttp_bind_listener(http.get(), listener) == nullptr ||
        getsockname(evconnlistener_get_fd(listener), &place.any, &length) != 0 ||
        getentropy(secret, sizeof(secret)) != 0) {
        const int code = errno;
        throw SystemError(fmt::format("cannot listen on {}:{}", host, port), code,
                          "choose another --port or --listen");
    }
    const bool loopback = address.starts_with("127.") || address == "::1";
    Server server{service, loopback, service.with_token || !loopback,
                  fmt::format("{:016x}{:016x}", secret[0], secret[1])};
    evhttp_set_allowed_methods(http.get(), EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http.get(), 8 * KiB);
    evhttp_set_max_body_size(http.get(), 0);
    evhttp_set_timeout(http.get(), patience_seconds);
    evhttp_set_gencb(http.get(), take_request, &server);
    const std::string url = fmt::format("http://{}:{}/", host, ntohs(place.four.sin_port));
    const std::string with_token = url + "?token=" + server.token;
    service.announce(server.always_asks ? with_token : url, with_token);
    // A browser that leaves in the middle of a reply must not end the server.
    std::signal(SIGPIPE, SIG_IGN);
    for (const timeval round{0, 200000}; pending_interrupt() == 0;) {
        event_base_loopexit(loop.get(), &round);
        event_base_dispatch(loop.get());
    }
}

} // namespace memweir::trace
