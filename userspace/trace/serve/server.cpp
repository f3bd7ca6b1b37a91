// SPDX-License-Identifier: GPL-2.0-only
// The only user of Boost.Beast, and only of its parser.
//
// Any page in the user's browser can send requests here.  A foreign Host is DNS rebinding, a
// foreign Origin is another site, and the header that a capture needs cannot be set by a form.
#include "trace/serve/server.h"

#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "output/html.h"

#include <arpa/inet.h>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <list>
#include <poll.h>
#include <sys/random.h>

namespace memweir::trace {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t most_clients = 32;
constexpr Nanoseconds patience = 10 * second;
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

std::string reply(std::string_view status, std::string_view body,
                  std::string_view type = "text/plain; charset=utf-8")
{
    return fmt::format("HTTP/1.1 {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
                       "Connection: close\r\nCache-Control: no-store\r\n"
                       "X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n"
                       "Content-Security-Policy: default-src 'none'; connect-src 'self'; "
                       "script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                       "frame-ancestors 'none'\r\n\r\n",
                       status, type, body.size())
        .append(body);
}

std::string_view parameter(std::string_view target, std::string_view key)
{
    for (const std::string_view pair : split(target.substr(target.find('?') + 1), '&')) {
        if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) {
            return pair.substr(key.size() + 1);
        }
    }
    return "";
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

void send_all(const UniqueFd& client, std::string_view bytes)
{
    const timeval limit{patience / second, 0};
    setsockopt(client.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    for (ssize_t done = 0; !bytes.empty() && done >= 0;) {
        bytes.remove_prefix(static_cast<std::size_t>(done));
        done = send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
}

} // namespace

Server::Server(const std::string& address, unsigned port, Site site)
    : site_(std::move(site)), address_(address)
{
    union {
        sockaddr any;
        sockaddr_in four;
        sockaddr_in6 six;
    } place{.six = {}};
    if (inet_pton(AF_INET, address.c_str(), &place.four.sin_addr) == 1) {
        place.four.sin_family = AF_INET;
        loopback_ = address.starts_with("127.");
    } else if (inet_pton(AF_INET6, address.c_str(), &place.six.sin6_addr) == 1) {
        place.six.sin6_family = AF_INET6;
        loopback_ = address == "::1";
        address_ = '[' + address + ']';
    } else {
        throw UsageError(quote(address) + " is not an IP address", "for example 127.0.0.1");
    }
    place.four.sin_port = htons(static_cast<std::uint16_t>(port)); // the same place in both
    socket_ = UniqueFd(socket(place.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    socklen_t size = sizeof(place);
    unsigned char secret[16];
    if (bind(socket_.get(), &place.any, size) != 0 || listen(socket_.get(), 16) != 0 ||
        getsockname(socket_.get(), &place.any, &size) != 0 ||
        ((site_.with_token || !loopback_) && getentropy(secret, sizeof(secret)) != 0)) {
        const int code = errno;
        throw SystemError(fmt::format("cannot listen on {}:{}", address_, port), code,
                          "choose another --port or --listen");
    }
    port_ = std::to_string(ntohs(place.four.sin_port));
    for (std::size_t i = 0; (site_.with_token || !loopback_) && i < sizeof(secret); i++) {
        token_ += fmt::format("{:02x}", secret[i]);
    }
}

std::string Server::url() const
{
    return fmt::format("http://{}:{}/{}", address_, port_,
                       token_.empty() ? "" : "?token=" + token_);
}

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
        return !loopback_ || name.starts_with("127.") || name == "::1";
    }
    return name == "localhost" || (!loopback_ && name == to_lower(own));
}

std::optional<std::string> Server::answer(const std::string& received) const
{
    http::request_parser<http::empty_body> parser;
    boost::beast::error_code problem;
    parser.put(boost::asio::buffer(received), problem);
    if (problem == http::error::need_more) {
        return std::nullopt;
    }
    if (problem) {
        return reply("400 Bad Request", problem.message());
    }
    const auto& request = parser.get();
    const auto header = [&](const char* name) { return std::string(request[name]); };
    const std::string target(request.target());
    const std::string path = target.substr(0, target.find('?'));
    const bool get = request.method() == http::verb::get;
    if (!is_our_host(header("Host"))) {
        return reply("403 Forbidden", "this server does not go by that Host name");
    }
    if (request.count("Origin") > 0 && header("Origin") != "http://" + header("Host")) {
        return reply("403 Forbidden", "requests from other origins are refused");
    }
    const std::string token(get ? parameter(target, "token") : header("X-Memweir-Token"));
    if (token_.empty() ? !get && token.empty() : !same_secret(token, token_)) {
        return reply("403 Forbidden",
                     "the token is wrong: use the address that memweirctl printed");
    }
    if (get && path == "/") {
        return reply("200 OK", replace_all(page, "@UI@", escape_html(site_.ui)),
                     "text/html; charset=utf-8");
    }
    if (request.method() != http::verb::post || (path != "/capture" && path != "/recording")) {
        return reply("404 Not Found", "there is no such page");
    }
    try {
        if (path == "/recording") {
            return reply("200 OK", site_.recording(), "application/octet-stream");
        }
        const Nanoseconds length = parse_duration(fmt::format("{}s", parameter(target, "seconds")));
        if (length <= 0 || length > longest_capture) {
            throw UsageError("a capture lasts up to 60 seconds");
        }
        return reply("200 OK", site_.capture(length), "application/octet-stream");
    } catch (const UsageError& error) {
        return reply("400 Bad Request", error.what());
    } catch (const Error& error) {
        return reply("500 Internal Server Error",
                     fmt::format("{}. {}", error.what(), error.cure()));
    }
}

// Browsers open connections that they never use, so it does not wait on any one of them.
void Server::run()
{
    struct Client {
        UniqueFd fd;
        Nanoseconds deadline;
        std::string received;
    };
    std::list<Client> clients;
    while (pending_interrupt() == 0) {
        std::vector<pollfd> waits{{socket_.get(), POLLIN, 0}};
        for (const Client& client : clients) {
            waits.push_back({client.fd.get(), POLLIN, 0});
        }
        poll(waits.data(), waits.size(), 500);
        if (UniqueFd fd(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)); fd) {
            clients.push_back({std::move(fd), now() + patience, ""});
        }
        if (clients.size() > most_clients) {
            clients.pop_front();
        }
        clients.remove_if([&](Client& client) {
            char block[4096];
            const ssize_t size = recv(client.fd.get(), block, sizeof(block), MSG_DONTWAIT);
            if (size <= 0) {
                return size == 0 || errno != EAGAIN || now() > client.deadline;
            }
            // The parser refuses a header of more than 8 KiB.
            const auto response =
                answer(client.received.append(block, static_cast<std::size_t>(size)));
            if (response) {
                send_all(client.fd, *response);
            }
            return response.has_value();
        });
    }
}

} // namespace memweir::trace
