import { BlockList, isIP } from "node:net";
import { RingiError } from "../errors.ts";

const specialIPv4 = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
  192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
  224.0.0.0/3`.split(/\s+/);
/** Inside global unicast: Teredo and other protocol assignments, 6to4, documentation. */
const specialIPv6 = ["2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"];
/** Through NAT64, an address is as public as the IPv4 address in its last 32 bits. */
const translated = specialIPv4.map((range) => `64:ff9b::${range.replace(/\d+$/, (bits) => `${96 + Number(bits)}`)}`);

let lists: { special: BlockList; globalIPv6: BlockList } | undefined;

/** False for private, loopback, link-local, multicast, mapped and reserved addresses, and for what is no address. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || address.includes("%")) return false;
  lists ??= {
    special: listOf([...specialIPv4, ...specialIPv6, ...translated]),
    globalIPv6: listOf(["2000::/3", "64:ff9b::/96"]),
  };
  const family = familyOf(address);
  return (family === "ipv4" || lists.globalIPv6.check(address, family)) && !lists.special.check(address, family);
}

/**
 * Whether `url` may be fetched from `address`, to which its host resolves. `allow` holds host names (`wiki.corp`,
 * `*.corp`, `localhost:4000`), addresses and ranges (`10.1.0.0/16`).
 */
export function mayConnect(url: URL, address: string, allow: readonly string[]): boolean {
  return isPublicAddress(address) || allow.some((entry) => admits(entry.trim().toLowerCase(), url, address));
}

/** The entries of RINGI_ALLOWED_HOSTS. */
export function allowedByEnvironment(env: NodeJS.ProcessEnv = process.env): string[] {
  return (env.RINGI_ALLOWED_HOSTS ?? "").split(/[\s,]+/).filter(Boolean);
}

function admits(entry: string, url: URL, address: string): boolean {
  if (entry.includes("/") || isIP(entry)) return listOf([entry]).check(address, familyOf(address));
  const [, host = "", port] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const name = url.hostname.replace(/\.$/, "");
  return host.startsWith("*.") ? name.endsWith(host.slice(1)) : name === host;
}

function listOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [, address = "", bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
    const widest = isIP(address) === 4 ? 32 : 128;
    if (!isIP(address) || Number(bits) > widest) {
      throw new RingiError(
        "invalid_config",
        `The allowed host ${JSON.stringify(range)} is no name, address or range; write it as wiki.corp or 10.1.0.0/16.`,
      );
    }
    list.addSubnet(address, Number(bits ?? widest), familyOf(address));
  }
  return list;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 4 ? "ipv4" : "ipv6";
}
