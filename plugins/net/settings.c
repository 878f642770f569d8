#include "settings.h"

#include <stdlib.h>
#include <string.h>
#include <tickwell/plugins/net.h>

static bool parse_endpoint(const char *text, struct endpoint *endpoint)
{
    const size_t length = strcspn(text, ": \t/");
    const char *digits = text + length + (text[length] == ':');
    const size_t digit_count = strspn(digits, "0123456789");

    if (!length || length >= sizeof endpoint->host || !digit_count || digits[digit_count])
        return false;

    const unsigned long port = strtoul(digits, NULL, 10);
    memcpy(endpoint->host, text, length);
    endpoint->port = (uint16_t)port;
    return port <= UINT16_MAX && (port || endpoint->listens);
}

static void read_endpoint(tw_context *tw, struct settings *settings)
{
    const char *listen = tw_config_text(tw, "listen", "");
    const char *connect = tw_config_text(tw, "connect", "");
    const char *key = *listen ? "listen" : "connect";

    settings->endpoint.listens = *listen;
    if (*listen && *connect)
        tw_config_reject(tw, "connect", "a peer cannot both listen and connect");
    else if ((*listen || *connect) &&
             !parse_endpoint(*listen ? listen : connect, &settings->endpoint))
        tw_config_reject(
            tw, key, "must be an IPv4 address or a name, a colon and a port, as in 127.0.0.1:7777");
    else if (*listen || *connect)
        settings->is_match = tw_run_mode(tw) != TW_MODE_REPLAY;
    if (settings->is_match && !transport_is_available())
        tw_config_reject(tw, key,
                         "this Tickwell was built without ENet, so it can only play alone; "
                         "install libenet-dev and build again");
}

static uint64_t read_count(tw_context *tw, const char *key, int64_t fallback, int64_t least,
                           int64_t most)
{
    return (uint64_t)tw_config_integer_between(tw, key, fallback, least, most);
}

struct settings settings_read(tw_context *tw)
{
    struct settings settings = {0};

    tw_config_local(tw, NULL);
    read_endpoint(tw, &settings);
    settings.is_server = tw_config_boolean(tw, "server", false);
    if (settings.is_server && settings.is_match && !settings.endpoint.listens)
        tw_config_reject(tw, "server", "only a peer that listens can be a server");
    settings.players = read_count(tw, "players", 2, 1, TW_MAX_PLAYERS);
    settings.input_delay = read_count(tw, "input_delay", 2, 0, MOST_INPUT_DELAY);
    settings.max_rollback = read_count(tw, "max_rollback", 12, 0, MOST_ROLLBACK);
    settings.has_input_delay = tw_config_has(tw, "input_delay");
    settings.has_max_rollback = tw_config_has(tw, "max_rollback");
    settings.stop_at = read_count(tw, "stop_at", -1, 1, INT64_MAX);
    settings.timeout = tw_config_number_between(tw, "timeout", 5, 0.1, 3600);
    settings.desync_folder = tw_config_path(tw, "desync_folder", NULL);
    if (settings.is_match && tw_seal(tw, "a match is being played") != TW_OK)
        tw_config_reject(tw, settings.endpoint.listens ? "listen" : "connect", "%s", tw_error(tw));
    return settings;
}
