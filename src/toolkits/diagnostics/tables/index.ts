import { interfaceAddresses, listeningPorts, routes } from "./network.ts";
import { processes } from "./processes.ts";
import { loadAverage, memoryInfo, mounts, osVersion, systemInfo, time, uptime } from "./system.ts";
import type { Table } from "./table.ts";
import { loggedInUsers, users } from "./users.ts";

export const builtInTables: Record<string, Table> = {
  system_info: systemInfo,
  os_version: osVersion,
  time,
  uptime,
  load_average: loadAverage,
  memory_info: memoryInfo,
  processes,
  mounts,
  users,
  logged_in_users: loggedInUsers,
  interface_addresses: interfaceAddresses,
  routes,
  listening_ports: listeningPorts,
};
