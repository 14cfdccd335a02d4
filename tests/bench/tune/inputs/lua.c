/* Runs each Lua script that the command line names. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

int main(int count, char **scripts) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    for (int i = 1; i < count; i++) {
        if (luaL_dofile(state, scripts[i])) {
            fprintf(stderr, "%s\n", lua_tostring(state, -1));
            return 1;
        }
    }
    lua_close(state);
    return 0;
}
