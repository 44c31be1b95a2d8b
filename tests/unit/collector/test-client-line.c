/* The command lines of the engines' clients. */
#include "target/container/client-line.h"

typedef struct {
    const char *command;
    const char *reading; /* as describe() gives it; NULL for what is no client */
    const char *variable;
} Example;

static char *describe(const BcClientLine *line, char **argv)
{
    static const char *const starters[] = {"itself", "daemon", "remote"};
    if (line->starter == BC_CLIENT_UNFOLLOWED)
        return g_strdup("unfollowed");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", bc_container_kind_name(line->kind), starters[line->starter]);
    if (line->action == BC_CLIENT_CREATES)
        g_string_append_printf(text, " creates, before %s", argv[line->options_index]);
    else
        g_string_append_printf(text, " enters %s", line->container ?: "?");
    if (line->user)
        g_string_append_printf(text, ", as %s", line->user);
    if (line->project)
        g_string_append_printf(text, ", in %s", line->project);
    if (line->id_file)
        g_string_append_printf(text, ", id in %s", line->id_file);
    if (line->detaches)
        g_string_append(text, ", detached");
    return g_string_free(text, false);
}

static void check(const void *examples)
{
    for (const Example *example = examples; example->command; example++) {
        g_auto(GStrv) argv = g_strsplit(example->command, " ", -1);
        char *environment[] = {(char *)example->variable, NULL};
        BcClientLine line;
        g_autofree char *reading =
            bc_client_line_parse(&line, argv, environment) ? describe(&line, argv) : NULL;
        if (g_strcmp0(reading, example->reading) != 0)
            g_error("`%s` reads as: %s", example->command, reading ?: "no client");
    }
}

static const Example entering[] = {
    {"docker exec web app", "Docker daemon enters web"},
    {"/usr/bin/docker container exec -it web app -d", "Docker daemon enters web"},
    {"docker exec -u root -w /srv -e A=b --env-file f web app", "Docker daemon enters web"},
    {"docker exec -itu root -eA=b --privileged --user=x web app", "Docker daemon enters web"},
    {"docker -D --config exec -l debug --tls exec -d web app",
     "Docker daemon enters web, detached"},
    {"docker exec --detach=false -- web app", "Docker daemon enters web"},
    {"podman --root /r exec --preserve-fds 2 web app", "Podman itself enters web"},
    {"podman exec -l app", "Podman itself enters --latest"},
    {"lxc-attach -n box -- app -n 1", "LXC itself enters box"},
    {"lxc-attach --clear-env -u 5 box app", "LXC itself enters box"},
    {"lxc-attach --name=box", "LXC itself enters box"},
    {"lxc exec box -- app --project no", "LXC daemon enters box"},
    {"lxc exec local:box --project p --env A=b -- app", "LXC daemon enters box, in p"},
    {"incus --project p exec -t box app", "LXC daemon enters box, in p"},
    {0},
};

static const Example creating[] = {
    {"docker run --rm image app", "Docker daemon creates, before --rm"},
    {"docker --log-level info container run image", "Docker daemon creates, before image"},
    {"docker run --rm -v a:b --cidfile f image", "Docker daemon creates, before --rm, id in f"},
    {"docker run -itd --cidfile=f image", "Docker daemon creates, before -itd, id in f, detached"},
    {"docker run --init image app --cidfile f -d", "Docker daemon creates, before --init"},
    {"docker run --name --cidfile -l -d image", "Docker daemon creates, before --name"},
    {"podman run --rootfs /r app --cidfile f", "Podman itself creates, before --rootfs"},
    {0},
};

static const Example wrapped[] = {
    {"sudo docker exec web app", "Docker daemon enters web, as root"},
    {"sudo -E -u ann -- podman exec web app", "Podman itself enters web, as ann"},
    {"sudo -iu ann A=b env -u C D=e docker run x", "Docker daemon creates, before x, as ann"},
    {"timeout -s INT 10 nice -n 5 docker exec web app", "Docker daemon enters web"},
    {"nice -5 taskset -c 0,1 stdbuf -o L time -v nvidia-docker run x",
     "Docker daemon creates, before x"},
    {0},
};

static const Example unfollowed[] = {
    {"docker compose -f a.yml run web", "unfollowed"},
    {"sudo docker-compose exec web app", "unfollowed"},
    {"docker start -a web", "unfollowed"},
    {"kubectl -n prod exec pod -- app", "unfollowed"},
    {"nerdctl run image", "unfollowed"},
    {0},
};

static const Example remote[] = {
    {"docker -H ssh://ann@far exec web app", "Docker remote enters web"},
    {"docker --host=far:2375 exec web app", "Docker remote enters web"},
    {"docker -H tcp://127.0.0.1:2375 exec web app", "Docker daemon enters web"},
    {"docker -H tcp://0.0.0.0:2375 exec web app", "Docker daemon enters web"},
    {"docker exec web app", "Docker remote enters web", "DOCKER_HOST=tcp://far:2376"},
    {"docker -H unix:///s exec web app", "Docker daemon enters web", "DOCKER_HOST=tcp://far"},
    {"docker -c default exec web app", "Docker daemon enters web", "DOCKER_HOST=tcp://far"},
    {"sudo docker exec web app", "Docker daemon enters web, as root", "DOCKER_HOST=tcp://far"},
    {"env DOCKER_HOST=ssh://far docker exec web app", "Docker remote enters web"},
    {"podman --remote exec web app", "Podman daemon enters web"},
    {"podman exec web app", "Podman remote enters web", "CONTAINER_HOST=ssh://far/s"},
    {"lxc exec far:box -- app", "LXC remote enters box"},
    {0},
};

static const Example others[] = {
    {"make docker exec web"},
    {"docker"},
    {"docker ps"},
    {"docker compose ps"},
    {"kubectl get pods"},
    {"podman start -a web"},
    {"timeout"},
    {"docker container"},
    {"docker exec"},
    {"docker run --name"},
    {"docker run --help x"},
    {"docker -H"},
    {"sudo"},
    {"sudo -u"},
    {"sudo ls docker"},
    {"lxc list"},
    {"lxc exec"},
    {"lxc-attach --logfile"},
    {0},
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/client-line/the-container-is-found-among-options", entering, check);
    g_test_add_data_func("/client-line/only-the-clients-own-cidfile-counts", creating, check);
    g_test_add_data_func("/client-line/wrappers-are-seen-through", wrapped, check);
    g_test_add_data_func("/client-line/what-cannot-be-followed-is-noticed", unfollowed, check);
    g_test_add_data_func("/client-line/a-remote-engine-is-told-from-a-local-one", remote, check);
    g_test_add_data_func("/client-line/other-commands-are-left-alone", others, check);
    return g_test_run();
}
