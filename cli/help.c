/* A command's --help, written from its settings tables. */
#include <string.h>

#include "cli/command.h"

enum { HELP_COLUMN = 32, LINE_WIDTH = 100 };

static const char *placeholder(const sr_setting *setting) {
    if (setting->choices)
        return setting->choices;
    return setting->type == SR_INTEGER ? "N" : setting->type == SR_REAL ? "X" : "TEXT";
}

/* Prints words from `column` on, wrapping to the help column. */
static void print_wrapped(const char *text, int column) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", (int)sr_max(HELP_COLUMN - column, 1), "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void print_setting(const sr_setting *setting) {
    bool is_switch = setting->type == SR_SWITCH;
    bool on = is_switch && setting->initial && !strcmp(setting->initial, "true");
    bool negatable = is_switch && setting->initial && strcmp(setting->initial, "false") != 0;
    int column = setting->letter ? printf("  -%c, ", setting->letter) : printf("  ");
    column += printf("--%s%s", negatable ? "[no-]" : "", setting->name);
    if (!is_switch)
        column += printf(" %s", placeholder(setting));
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    char text[1024];
    if (setting->initial && (negatable || !is_switch))
        snprintf(text, sizeof text, "%s [%s]", setting->help, on ? "on" : setting->initial);
    else
        snprintf(text, sizeof text, "%s", setting->help);
    print_wrapped(text, column);
}

void sr_help_print(const sr_command *command, const sr_settings *groups) {
    printf("Usage: seqrec %s %s\n\n%s\n", command->name, command->usage, command->summary);
    for (; groups->table; groups++) {
        putchar('\n');
        for (const sr_setting *setting = groups->table; setting->name; setting++)
            print_setting(setting);
    }
}
