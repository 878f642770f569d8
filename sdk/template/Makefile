# make          builds the plugin
# make check    runs its tests and validates world.ini; needs Check
# make schema   writes scene.schema.json, from which editors complete scene.json; so does make check
# make run      runs world.ini; pass options as in: make run OPTIONS=--watch

# Where the Tickwell that wrote this file is installed; your own PKG_CONFIG_PATH comes first.
PKG_CONFIG = PKG_CONFIG_PATH="$${PKG_CONFIG_PATH:+$$PKG_CONFIG_PATH:}@PKGCONFIGDIR@" pkg-config
TICKWELL = $(shell $(PKG_CONFIG) --variable=command tickwell)

# -O3, because gcc does not vectorise a system's loop at -O2. The flags from pkg-config keep it from
# fusing multiplications with additions, so that results are the same under any -march in CFLAGS.
BUILD = $(CC) -std=c11 -O3 -g -Wall -Wextra -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

# List further source files and headers here.
starter.so: starter.c starter.h
	$(BUILD) -shared -fPIC $(filter %.c,$^) -o $@ $(shell $(PKG_CONFIG) --cflags --libs tickwell) -lm

starter_test: starter_test.c starter.h | have-check
	$(BUILD) $(filter %.c,$^) -o $@ $(shell $(PKG_CONFIG) --cflags --libs tickwell check) -lm

have-check:
	@$(PKG_CONFIG) --exists check || { \
		echo 'The tests need the library Check, which is not installed. Install the package "check"'; \
		echo '("check-devel" on Fedora). "make" and "make run" work without it.'; false; } >&2

check: starter.so starter_test
	./starter_test
	"$(TICKWELL)" check world.ini --headless --schema scene.schema.json

schema: starter.so
	"$(TICKWELL)" check world.ini --headless --schema scene.schema.json >/dev/null

run: starter.so
	"$(TICKWELL)" run world.ini $(OPTIONS)

clean:
	rm -f starter.so starter_test scene.schema.json

.PHONY: have-check check schema run clean
.DELETE_ON_ERROR:
