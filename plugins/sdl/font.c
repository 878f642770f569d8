#include "font.h"

#include <fontconfig/fontconfig.h>
#include <unistd.h>

enum { FIRST_SIZE = 16 };
static const char USUAL_FONT[] = "DejaVu Sans,sans";

/* Fontconfig answers every request with some font, so one that is absent shows only here. */
static bool has_family(const FcPattern *font, const FcChar8 *wanted)
{
    static const char *const generic[] = {"sans", "serif", "mono", "monospace"};
    FcChar8 *family;

    for (size_t i = 0; i < SDL_arraysize(generic); i++) {
        if (FcStrCmpIgnoreCase(wanted, (const FcChar8 *)generic[i]) == 0)
            return true;
    }
    for (int i = 0; FcPatternGetString(font, FC_FAMILY, i, &family) == FcResultMatch; i++) {
        if (FcStrCmpIgnoreCase(wanted, family) == 0)
            return true;
    }
    return false;
}

static FcPattern *best_match(FcConfig *config, const FcPattern *request)
{
    FcPattern *full = FcPatternDuplicate(request);
    FcPattern *match = NULL;
    FcResult result;

    if (full && FcConfigSubstitute(config, full, FcMatchPattern)) {
        FcDefaultSubstitute(full);
        match = FcFontMatch(config, full, &result);
    }
    if (full)
        FcPatternDestroy(full);
    return match;
}

/* `name` is in fontconfig's form, as in "DejaVu Serif:bold". */
static TTF_Font *open_installed(const char *name, bool takes_any)
{
    FcConfig *config = FcInitLoadConfigAndFonts();
    FcPattern *request = config ? FcNameParse((const FcChar8 *)name) : NULL;
    FcPattern *match = request ? best_match(config, request) : NULL;
    TTF_Font *font = NULL;
    FcChar8 *family;
    FcChar8 *file;
    int index = 0;

    SDL_SetError("there is no such file, and no such family is installed");
    if (match && FcPatternGetString(match, FC_FILE, 0, &file) == FcResultMatch &&
        (takes_any || FcPatternGetString(request, FC_FAMILY, 0, &family) != FcResultMatch ||
         has_family(match, family))) {
        FcPatternGetInteger(match, FC_INDEX, 0, &index);
        font = TTF_OpenFontIndex((const char *)file, FIRST_SIZE, index);
    }
    if (match)
        FcPatternDestroy(match);
    if (request)
        FcPatternDestroy(request);
    if (config)
        FcConfigDestroy(config);
    return font;
}

static TTF_Font *open_chosen(tw_context *tw, struct font_choice choice)
{
    TTF_Font *font = access(choice.path, F_OK) == 0 ? TTF_OpenFont(choice.path, FIRST_SIZE)
                                                    : open_installed(choice.name, false);
    char reason[256];

    if (font)
        return font;
    SDL_GetErrorMsg(reason, sizeof reason);
    font = open_installed(USUAL_FONT, true);
    tw_log(tw, TW_WARNING, "cannot load the font \"%s\" (%s); %s", choice.name, reason,
           font ? "the usual one takes its place" : "text is left out");
    return font;
}

TTF_Font *font_open(tw_context *tw, struct font_choice choice)
{
    if (TTF_Init() != 0) {
        tw_log(tw, TW_WARNING, "text is left out: %s", SDL_GetError());
        return NULL;
    }

    TTF_Font *font = choice.path ? open_chosen(tw, choice) : open_installed(USUAL_FONT, true);
    if (!font && !choice.path)
        tw_log(tw, TW_WARNING, "text is left out: install a font, or set \"font\" to a file");
    if (!font)
        TTF_Quit();
    return font;
}

void font_close(TTF_Font *font)
{
    if (font) {
        TTF_CloseFont(font);
        TTF_Quit();
    }
}
