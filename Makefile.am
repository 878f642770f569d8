# Flags and rules live here; the files of each folder are listed in its own fragment.
# Needs GNU make. tests/README.md says how to add a test or a plugin.

ACLOCAL_AMFLAGS = -I m4

OPTIMIZE = -O2
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/sdk $(TEST_CPPFLAGS)
AM_CFLAGS = -std=c11 $(OPTIMIZE) -pthread -fvisibility=hidden $(UNFUSED_CFLAGS) $(WARNING_CFLAGS)
FOLDER_CPPFLAGS = -DTICKWELL_PLUGINDIR='"$(plugindir)"' -DTICKWELL_DATADIR='"$(pkgdatadir)"'

# The library

lib_LTLIBRARIES = libtickwell.la
libtickwell_la_SOURCES =
libtickwell_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/host $(FOLDER_CPPFLAGS) $(HOST_CFLAGS)
libtickwell_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition $(JUMP_CFLAGS)
libtickwell_la_LDFLAGS = -version-info 2:0:1 -Wl,-Bsymbolic-functions -Wl,-z,now \
	-Wl,--version-script=$(srcdir)/sdk/tickwell.map
libtickwell_la_LIBADD = $(HOST_LIBS)
EXTRA_libtickwell_la_DEPENDENCIES = sdk/tickwell.map
pkgconfig_DATA = tickwell.pc

# The command. libtool gives /usr/local/lib no run path, which would need an ldconfig. With -z now,
# here and above, the processes of a sweep do not each look up the same symbols again.

bin_PROGRAMS = tickwell
tickwell_SOURCES =
tickwell_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/host $(FOLDER_CPPFLAGS)
tickwell_LDFLAGS = -Wl,-z,now -Wl,--enable-new-dtags -Wl,-rpath,$(libdir)
tickwell_LDADD = libtickwell.la

# Plugins, bundled and fixture: plugins/NAME.la becomes plugins/.libs/NAME.so.
# Without an -rpath, libtool would make a fixture a static archive.

plugin_LTLIBRARIES =
check_LTLIBRARIES =
AM_LDFLAGS = -module -avoid-version -shared libtickwell.la
plugins/%.lo: OPTIMIZE = -O3
$(check_LTLIBRARIES): AM_LDFLAGS += -rpath /nowhere
$(plugin_LTLIBRARIES) $(check_LTLIBRARIES): | libtickwell.la

# Installing relinks against the installed library, so that must be there first.
# The variable keeps Automake from taking this for a replacement of its own rules.
RELINKING_INSTALLS = install-pluginLTLIBRARIES install-binPROGRAMS
$(RELINKING_INSTALLS): install-libLTLIBRARIES

# Nothing needs libtool's .la files once that is done, except its own way to uninstall.
install-data-local: $(RELINKING_INSTALLS)
	rm -f '$(DESTDIR)$(libdir)/libtickwell.la'
	cd '$(DESTDIR)$(plugindir)' && rm -f $(notdir $(plugin_LTLIBRARIES))
uninstall-local:
	rm -f '$(DESTDIR)$(libdir)'/libtickwell.so '$(DESTDIR)$(libdir)'/libtickwell.so.1*
	rm -f $(addprefix '$(DESTDIR)$(plugindir)'/,$(notdir $(plugin_LTLIBRARIES:.la=.so)))

# The install folders are compiled in, so a new prefix must rebuild what holds them.
$(libtickwell_la_OBJECTS) $(tickwell_OBJECTS) $(plugin_LTLIBRARIES): folders.stamp
folders.stamp: FORCE
	@folders='$(bindir) $(includedir) $(libdir) $(plugindir) $(pkgdatadir)'; \
		test "$$(cat $@ 2>/dev/null)" = "$$folders" || echo "$$folders" >$@
.PHONY: FORCE

# Lists that the fragments add to

include_HEADERS =
pkginclude_HEADERS =
dist_pkgdata_DATA =
dist_doc_DATA =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES = folders.stamp
TEST_SUITES =
SHELL_TESTS =
THREAD_TESTS =
check_PROGRAMS = $(TEST_SUITES)

include sdk/sources.am
include host/base/sources.am
include host/io/sources.am
include host/reflect/sources.am
include host/store/sources.am
include host/watch/sources.am
include host/change/sources.am
include host/bus/sources.am
include host/loop/sources.am
include host/context/sources.am
include host/entity/sources.am
include host/plugin/sources.am
include host/tick/sources.am
include host/render/sources.am
include host/scene/sources.am
include host/snapshot/sources.am
include host/world/sources.am
include host/reload/sources.am
include host/diagnose/sources.am
include host/ini/sources.am
include host/run/sources.am
include host/replay/sources.am
include host/cli/sources.am
include plugins/plugins.am
include config/worlds.am
include docs/docs.am
include tests/support/support.am
include tests/lifecycle/tests.am
include tests/watch/tests.am
include tests/local/tests.am
include tests/sparse/tests.am
include tests/model/tests.am
include tests/loop/tests.am
include tests/run/tests.am
include tests/scene/tests.am
include tests/snapshot/tests.am
include tests/plugins/tests.am
include tests/portable/tests.am
include tests/render/tests.am
include tests/reload/tests.am
include tests/diagnose/tests.am
include tests/replay/tests.am
include tests/inspector/tests.am
include tests/net/tests.am
include tests/shard/tests.am
include tests/faults/tests.am
include tests/fuzz/tests.am
include tests/docs/tests.am
include tests/bench/tests.am
include tests/install/tests.am
include tests/abi/tests.am
include tests/pinned/tests.am

# The tarball takes whole folders, less what a build in the source tree left in them.

EXTRA_DIST = autogen.sh README.md .ci .clang-format .clang-tidy \
	sdk host plugins config docs tests

dist-hook:
	chmod -R u+w $(distdir)
	find $(distdir) \( -name .deps -o -name .libs -o -name .dirstamp -o -name '*.[ao]' \
		-o -name '*.l[ao]' -o -name '*.so' -o -name '*.test' -o -name '*.log' \
		-o -name '*.trs' \) -prune -exec rm -rf {} +
