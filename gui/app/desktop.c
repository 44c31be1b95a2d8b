#include "gui/app/desktop.h"

#include "common/base/error.h"
#include "gui/base/environment.h"
#include "gui/resources.h"

#define RESOURCES "/bpfcollect"

static bool has_session_bus(void)
{
    g_autofree char *socket = g_build_filename(g_get_user_runtime_dir(), "bus", NULL);
    return g_getenv("DBUS_SESSION_BUS_ADDRESS") || g_file_test(socket, G_FILE_TEST_EXISTS);
}

/* GtkSettings keeps both of these. */
#define SCHEME_KEY "bc-colour-scheme"
#define CHOICE_KEY "bc-theme"

/* A theme such as Yaru-dark has no light variant, but its namesake does. */
static void leave_dark_theme(GtkSettings *settings)
{
    g_autofree char *name = NULL;
    g_object_get(settings, "gtk-theme-name", &name, NULL);
    const size_t length = name ? strlen(name) : 0, suffix = strlen("-dark");
    if (length > suffix && g_ascii_strcasecmp(name + length - suffix, "-dark") == 0) {
        name[length - suffix] = 0;
        g_object_set(settings, "gtk-theme-name", name, NULL);
    }
}

static void follow_colour_scheme(void)
{
    GtkSettings *settings = gtk_settings_get_default();
    GSettings *desktop = g_object_get_data(G_OBJECT(settings), SCHEME_KEY);
    const char *choice = g_object_get_data(G_OBJECT(settings), CHOICE_KEY);
    g_autofree char *scheme = desktop ? g_settings_get_string(desktop, "color-scheme") : NULL;

    gtk_settings_reset_property(settings, "gtk-theme-name");
    if (g_strcmp0(choice, "light") == 0) {
        leave_dark_theme(settings);
        g_object_set(settings, "gtk-application-prefer-dark-theme", FALSE, NULL);
    } else if (g_strcmp0(choice, "dark") == 0 || g_strcmp0(scheme, "prefer-dark") == 0) {
        g_object_set(settings, "gtk-application-prefer-dark-theme", TRUE, NULL);
    } else {
        gtk_settings_reset_property(settings, "gtk-application-prefer-dark-theme");
    }
}

void bc_desktop_choose_theme(const char *theme)
{
    g_object_set_data_full(G_OBJECT(gtk_settings_get_default()), CHOICE_KEY, g_strdup(theme),
                           g_free);
    follow_colour_scheme();
}

/* GNOME's dark style is a setting that GTK 3 does not read by itself. */
static void watch_colour_scheme(void)
{
    GSettingsSchemaSource *source = g_settings_schema_source_get_default();
    g_autoptr(GSettingsSchema) schema =
        source ? g_settings_schema_source_lookup(source, "org.gnome.desktop.interface", TRUE)
               : NULL;
    if (!schema || !g_settings_schema_has_key(schema, "color-scheme"))
        return;

    GSettings *settings = g_settings_new_full(schema, NULL, NULL);
    g_object_set_data_full(G_OBJECT(gtk_settings_get_default()), SCHEME_KEY, settings,
                           g_object_unref);
    g_signal_connect(settings, "changed::color-scheme", G_CALLBACK(follow_colour_scheme), NULL);
    follow_colour_scheme();
}

bool bc_desktop_join(GError **error)
{
    /* Without a bus, as over ssh, these would each try to start one and warn when they cannot. */
    if (!has_session_bus()) {
        bc_environment_set_own("GSETTINGS_BACKEND", "memory");
        bc_environment_set_own("GIO_USE_VFS", "local");
        if (!g_getenv("AT_SPI_BUS_ADDRESS"))
            bc_environment_set_own("NO_AT_BRIDGE", "1");
    }

    g_set_prgname("bpfcollect-ui");
    g_set_application_name("bpfcollect");
    if (!gtk_init_check(NULL, NULL))
        return bc_fail(error, BC_ERROR_FAILED,
                       "cannot open a window: there is no X11 or Wayland display to connect to\n"
                       "  to read a report in the terminal, run: bpfcollect stats FILE\n"
                       "  or copy it to a desktop, connect with ssh -X, or for --screenshot use "
                       "xvfb-run");

    bc_register_resource();
    gtk_icon_theme_add_resource_path(gtk_icon_theme_get_default(), RESOURCES "/icons");
    gtk_window_set_default_icon_name("bpfcollect-ui");

    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, RESOURCES "/style.css");
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(style),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
    watch_colour_scheme();
    return true;
}
