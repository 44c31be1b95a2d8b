#include "gui/app/desktop.h"

#include "common/base/error.h"
#include "gui/resources.h"

#define RESOURCES "/bpfcollect"

static bool has_session_bus(void)
{
    g_autofree char *socket = g_build_filename(g_get_user_runtime_dir(), "bus", NULL);
    return g_getenv("DBUS_SESSION_BUS_ADDRESS") || g_file_test(socket, G_FILE_TEST_EXISTS);
}

static void follow_colour_scheme(GSettings *settings)
{
    g_autofree char *scheme = g_settings_get_string(settings, "color-scheme");
    if (g_str_equal(scheme, "prefer-dark"))
        g_object_set(gtk_settings_get_default(), "gtk-application-prefer-dark-theme", TRUE, NULL);
    else
        gtk_settings_reset_property(gtk_settings_get_default(),
                                    "gtk-application-prefer-dark-theme");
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
    g_object_set_data_full(G_OBJECT(gtk_settings_get_default()), "bc-colour-scheme", settings,
                           g_object_unref);
    g_signal_connect(settings, "changed::color-scheme", G_CALLBACK(follow_colour_scheme), NULL);
    follow_colour_scheme(settings);
}

bool bc_desktop_join(GError **error)
{
    /* Without a bus, as over ssh, these would each try to start one and warn when they cannot. */
    if (!has_session_bus()) {
        g_setenv("GSETTINGS_BACKEND", "memory", FALSE);
        g_setenv("GIO_USE_VFS", "local", FALSE);
        if (!g_getenv("AT_SPI_BUS_ADDRESS"))
            g_setenv("NO_AT_BRIDGE", "1", FALSE);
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
