// What the library's build puts before every kernel.
#define GROUP_SIZE 64
#define FOR_EACH(i, count) for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * GROUP_SIZE)
