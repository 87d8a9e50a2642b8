export { calculator } from "./calculator/index.ts";
export { type DiagnosticsOptions, diagnostics } from "./diagnostics/index.ts";
export { type HttpOptions, http } from "./http/index.ts";
export { type ImageMaker, imageTools } from "./images.ts";
export { lists } from "./lists.ts";
export { readMcpFile } from "./mcp/file.ts";
export { type Mcp, type McpOptions, type McpStatus, mcp } from "./mcp/index.ts";
export type { McpServer } from "./mcp/settings.ts";
export { type WebSearchOptions, webSearch } from "./search/index.ts";
