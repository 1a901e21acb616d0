// The API reference. It tries calls with the key given under Authorize, or else with the console's session.

import { CONSOLE_HEADER, get } from "./lib/api.js";
import "./lib/forgetting.js";

// Calls go to where this page came from, which may be below a proxy's prefix.
const servers = [{ url: new URL(".", location.href).href.slice(0, -1) }];

SwaggerUIBundle({
  dom_id: "#reference",
  spec: { ...(await get("openapi.json")), servers },
  deepLinking: true,
  filter: true,
  tryItOutEnabled: true,
  requestInterceptor(request) {
    if (!request.headers.Authorization) request.headers[CONSOLE_HEADER] = "1";
    return request;
  },
});
