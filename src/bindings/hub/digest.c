/* The hashes by which the hub names files. */
#include <openssl/evp.h>
#include <stdio.h>

#include "bindings/hub/module.h"

static const char digest_type[] = "glnn.Digest";

typedef struct {
  EVP_MD_CTX *context; /* NULL once it is finished */
} digest;

static EVP_MD_CTX *check_digest(lua_State *L) {
  const digest *self = luaL_checkudata(L, 1, digest_type);
  if (self->context == NULL) glnn_raise(L, "the digest is finished");
  return self->context;
}

static int digest_free(lua_State *L) {
  digest *self = luaL_checkudata(L, 1, digest_type);
  EVP_MD_CTX_free(self->context);
  self->context = NULL;
  return 0;
}

static int digest_new(lua_State *L) {
  const char *name = glnn_check_string(L, 1, "a hash's name", NULL);
  digest *self = lua_newuserdata(L, sizeof *self);
  self->context = NULL;
  luaL_setmetatable(L, digest_type);
  self->context = EVP_MD_CTX_new();
  const EVP_MD *kind = EVP_get_digestbyname(name);
  bool is_ready = self->context != NULL && kind != NULL && EVP_DigestInit_ex(self->context, kind, NULL) == 1;
  if (!is_ready) glnn_raise(L, "libcrypto cannot compute %s", name);
  return 1;
}

static int digest_add(lua_State *L) {
  size_t size = 0;
  const char *bytes = glnn_check_string(L, 2, "what is hashed", &size);
  if (EVP_DigestUpdate(check_digest(L), bytes, size) != 1) glnn_raise(L, "libcrypto failed");
  return 0;
}

static int digest_finish(lua_State *L) {
  unsigned char bytes[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_DigestFinal_ex(check_digest(L), bytes, &size) != 1) glnn_raise(L, "libcrypto failed");
  digest_free(L);
  char text[2 * EVP_MAX_MD_SIZE + 1] = "";
  for (size_t index = 0; index < size; index++) snprintf(text + 2 * index, 3, "%02x", bytes[index]);
  lua_pushstring(L, text);
  return 1;
}

void glnn_register_digests(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add", digest_add}, {"finish", digest_finish}, {"__gc", digest_free}, {NULL, NULL}};
  glnn_define_type(L, digest_type, methods);
  lua_pushcfunction(L, digest_new);
  lua_setfield(L, -2, "digest");
}
