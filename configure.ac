AC_PREREQ([2.69])
AC_INIT([Tickwell], [1.1.0], [], [tickwell])
AC_CONFIG_SRCDIR([sdk/tickwell.map])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# The optimisation level comes from Makefile.am (-O2, and -O3 for plugins), so
# that only a level given by the user overrides it.
: "${CFLAGS=-g}"
AC_PROG_CC
AC_CHECK_DECL([__GLIBC__], [], [AC_MSG_ERROR([Tickwell needs Linux with glibc.
It relies on glibc's loader to unload and reload plugins, so musl (Alpine) will not do.])],
    [#include <stdio.h>])
AC_PROG_AWK
: "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_SUBST([plugindir], ['${libdir}/tickwell/plugins'])
AC_SUBST([WARNING_CFLAGS], ["m4_normalize([
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wundef -Wvla
    -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes])"])

# Intel's Skylake family decodes a jump that touches a 32-byte boundary slowly, which tells on the
# short calls that are made once per entity. gcc and clang spell the cure differently.
AC_MSG_CHECKING([how to keep jumps off 32-byte boundaries])
user_cflags=$CFLAGS
for flag in -mbranches-within-32B-boundaries -Wa,-mbranches-within-32B-boundaries ""; do
    CFLAGS="$user_cflags -Werror $flag"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [break])
done
CFLAGS=$user_cflags
AC_MSG_RESULT([${flag:-no way}])
AC_SUBST([JUMP_CFLAGS], [$flag])

# A fused multiply-add rounds once where other processors round twice. gcc's vectoriser fuses in
# spite of -ffp-contract=off, so on x86 the instruction sets that can are switched off as well.
AC_MSG_CHECKING([how to keep multiplications and additions apart])
AS_CASE([$host_cpu], [x86_64 | i?86], [flag="-ffp-contract=off -mno-fma -mno-fma4 -mno-avx512f"],
    [flag=-ffp-contract=off])
AC_MSG_RESULT([$flag])
AC_SUBST([UNFUSED_CFLAGS], [$flag])

AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([dlopen was not found])])
AC_SEARCH_LIBS([sqrt], [m], [], [AC_MSG_ERROR([the maths library was not found])])
PKG_CHECK_MODULES([HOST], [jansson >= 2.11 libxxhash >= 0.8.0 sleef >= 3.5.1], [],
    [AC_MSG_ERROR([$HOST_PKG_ERRORS
Tickwell needs jansson 2.11, xxHash 0.8.0 and SLEEF 3.5.1, or later ones
(Debian: libjansson-dev libxxhash-dev libsleef-dev).])])

AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [check the host's own invariants])])
AS_IF([test "$enable_assertions" = yes], [AC_DEFINE([WITH_ASSERTIONS], [1], [Check invariants.])])

# TICKWELL_OPTIONAL(PREFIX, option, modules, purpose)
# Uses the pkg-config modules if present; --with-option insists, --without-option declines.
AC_DEFUN([TICKWELL_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $4])], [], [with_$2=auto])
    AS_IF([test "$with_$2" = no], [have_$2="no (--without-$2)"],
        [PKG_CHECK_MODULES([$1], [$3], [have_$2=yes], [have_$2="no (needs $3)"])])
    AS_IF([test "$have_$2" = yes], [AC_DEFINE([HAVE_$1], [1], [Building $4.])],
        [test "$with_$2" = yes], [AC_MSG_ERROR([--with-$2 needs $3])])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
])
TICKWELL_OPTIONAL([SDL], [sdl],
    [sdl2 >= 2.0.22 SDL2_image >= 2.0.2 SDL2_ttf >= 2.0.18 SDL2_mixer >= 2.0.2 fontconfig],
    [the sdl plugin])
TICKWELL_OPTIONAL([MICROHTTPD], [microhttpd], [libmicrohttpd >= 0.9.74 jansson],
    [the inspector plugin])
TICKWELL_OPTIONAL([ENET], [enet], [libenet >= 1.3.17], [play over a network])
# Debian calls the chosen MPI mpi-c; Open MPI and MPICH themselves have other names.
for mpi_module in mpi-c ompi-c mpich mpi-c; do
    PKG_CHECK_EXISTS([$mpi_module], [break])
done
TICKWELL_OPTIONAL([MPI], [mpi], [$mpi_module], [the shard plugin])
TICKWELL_OPTIONAL([CHECK], [check], [check >= 0.11.0], [the tests])
AC_ARG_VAR([DOXYGEN], [the program that makes the API reference; empty to do without])
AS_IF([test "${DOXYGEN+set}" != set], [AC_CHECK_PROG([DOXYGEN], [doxygen], [doxygen])])
AS_IF([test -n "$DOXYGEN"], [have_reference=yes], [have_reference="no (needs doxygen)"])
AM_CONDITIONAL([HAVE_DOXYGEN], [test -n "$DOXYGEN"])

AC_CONFIG_FILES([
    Makefile
    tickwell.pc:sdk/tickwell.pc.in
    tickwell-uninstalled.pc:tests/support/tickwell-uninstalled.pc.in
])
AC_CONFIG_FILES([test-env:tests/support/test-env.in], [chmod +x test-env])
AC_OUTPUT

AS_ECHO(["
Tickwell $PACKAGE_VERSION
  prefix            $prefix
  compiler          $CC $CFLAGS
  sdl plugin        $have_sdl
  inspector plugin  $have_microhttpd
  shard plugin      $have_mpi
  API reference     $have_reference
  network play      $have_enet
  tests             $have_check
"])
