/* HTTP requests through libcurl, one at a time, which block only for as long as they are told to. */
#include <curl/curl.h>

#include "bindings/hub/module.h"
#include "store/bytes.h"

enum { LONGEST_WAIT_MILLISECONDS = 1000, MOST_HEADER_BYTES = 1 << 20 };

static const char connection_type[] = "glnn.Connection";

typedef struct {
  CURLM *multi; /* NULL once it is closed */
  CURL *easy;
  struct curl_slist *sent_headers;
  glnn_bytes headers, body;
  char problem[CURL_ERROR_SIZE];
} connection;

static connection *check_connection(lua_State *L) {
  connection *self = luaL_checkudata(L, 1, connection_type);
  if (self->multi == NULL) glnn_raise(L, "the connection is closed");
  return self;
}

static size_t gather_body(char *data, size_t size, size_t count, void *bytes) {
  glnn_error error;
  return glnn_bytes_append(bytes, data, size * count, &error) ? size * count : 0;
}

static size_t gather_header(char *data, size_t size, size_t count, void *bytes) {
  return ((glnn_bytes *)bytes)->size < MOST_HEADER_BYTES ? gather_body(data, size, count, bytes) : 0;
}

static void end_request(connection *self) {
  if (self->multi != NULL && self->easy != NULL) curl_multi_remove_handle(self->multi, self->easy);
  curl_slist_free_all(self->sent_headers);
  self->sent_headers = NULL;
  glnn_bytes_free(&self->headers);
  glnn_bytes_free(&self->body);
  self->problem[0] = '\0';
}

static int connection_close(lua_State *L) {
  connection *self = luaL_checkudata(L, 1, connection_type);
  end_request(self);
  curl_easy_cleanup(self->easy);
  curl_multi_cleanup(self->multi);
  *self = (connection){0};
  return 0;
}

static int connection_open(lua_State *L) {
  const char *authorities = luaL_optstring(L, 1, NULL);
  connection *self = lua_newuserdata(L, sizeof *self);
  *self = (connection){0};
  luaL_setmetatable(L, connection_type);
  self->easy = curl_easy_init();
  self->multi = curl_multi_init();
  if (self->easy == NULL || self->multi == NULL) glnn_raise(L, "libcurl cannot start");
  curl_easy_setopt(self->easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(self->easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(self->easy, CURLOPT_ERRORBUFFER, self->problem);
  curl_easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, gather_body);
  curl_easy_setopt(self->easy, CURLOPT_WRITEDATA, &self->body);
  curl_easy_setopt(self->easy, CURLOPT_HEADERFUNCTION, gather_header);
  curl_easy_setopt(self->easy, CURLOPT_HEADERDATA, &self->headers);
  if (authorities != NULL) curl_easy_setopt(self->easy, CURLOPT_CAINFO, authorities);
  return 1;
}

static int connection_get(lua_State *L) {
  const char *url = glnn_check_path(L, 2);
  luaL_checktype(L, 3, LUA_TTABLE);
  const char *proxy = luaL_optstring(L, 4, NULL);
  connection *self = check_connection(L);
  end_request(self);
  for (int index = 1; index <= (int)lua_rawlen(L, 3); index++) {
    lua_rawgeti(L, 3, index);
    struct curl_slist *longer = curl_slist_append(self->sent_headers, glnn_check_string(L, -1, "a header", NULL));
    if (longer == NULL) glnn_raise(L, "not enough memory for a request");
    self->sent_headers = longer;
    lua_pop(L, 1);
  }
  curl_easy_setopt(self->easy, CURLOPT_HTTPHEADER, self->sent_headers);
  curl_easy_setopt(self->easy, CURLOPT_PROXY, proxy);
  bool has_begun = curl_easy_setopt(self->easy, CURLOPT_URL, url) == CURLE_OK &&
                   curl_multi_add_handle(self->multi, self->easy) == CURLM_OK;
  if (!has_begun) glnn_raise(L, "libcurl cannot begin a request");
  return 0;
}

static void push_bytes(lua_State *L, const glnn_bytes *bytes) {
  lua_pushlstring(L, bytes->size > 0 ? (const char *)bytes->data : "", bytes->size);
}

static int connection_receive(lua_State *L) {
  int milliseconds = (int)glnn_check_whole(L, 2, "the wait", 0, LONGEST_WAIT_MILLISECONDS);
  connection *self = check_connection(L);
  int running = 0;
  int waiting = 0;
  CURLMcode code = curl_multi_poll(self->multi, NULL, 0, milliseconds, NULL);
  if (code == CURLM_OK) code = curl_multi_perform(self->multi, &running);
  if (code != CURLM_OK) glnn_raise(L, "libcurl failed: %s", curl_multi_strerror(code));
  const CURLMsg *end = curl_multi_info_read(self->multi, &waiting);
  CURLcode result = end != NULL ? end->data.result : CURLE_OK;
  push_bytes(L, &self->body);
  self->body.size = 0;
  lua_pushboolean(L, end != NULL);
  if (result == CURLE_OK) return 2;
  lua_pushstring(L, self->problem[0] != '\0' ? self->problem : curl_easy_strerror(result));
  return 3;
}

static int connection_response(lua_State *L) {
  const connection *self = check_connection(L);
  long status = 0;
  char *redirect = NULL;
  curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(self->easy, CURLINFO_REDIRECT_URL, &redirect);
  lua_pushinteger(L, status);
  push_bytes(L, &self->headers);
  lua_pushstring(L, redirect);
  return 3;
}

void glnn_register_connections(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"get", connection_get},     {"receive", connection_receive}, {"response", connection_response},
      {"close", connection_close}, {"__gc", connection_close},      {NULL, NULL},
  };
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) glnn_raise(L, "libcurl cannot start");
  glnn_define_type(L, connection_type, methods);
  lua_pushcfunction(L, connection_open);
  lua_setfield(L, -2, "connect");
}
