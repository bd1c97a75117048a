import { approvalRoutes } from "./approval-routes.js";
import { catalogRoutes } from "./catalog-routes.js";
import { describeApi } from "./openapi.js";
import { playbookRoutes } from "./playbook-routes.js";
import { policyRoutes } from "./policy-routes.js";
import type { Route } from "./route.js";
import { ref } from "./schemas.js";

export const routes: readonly Route[] = [
  {
    id: "getSession",
    method: "GET",
    path: "/session",
    summary: "Who is asking, their installation, and the host's built-ins",
    result: ref("Session"),
    handle: ({ by, installation, readOnly, builtins }) => ({
      id: by,
      installation: installation.id,
      readOnly,
      builtins,
    }),
  },
  ...policyRoutes,
  ...catalogRoutes,
  ...playbookRoutes,
  ...approvalRoutes,
  {
    id: "getOpenApi",
    method: "GET",
    path: "/openapi.json",
    summary: "This description",
    result: { type: "object" },
    handle: ({ basePath }) => describeApi(routes, basePath),
  },
];
