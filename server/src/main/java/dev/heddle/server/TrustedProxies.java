package dev.heddle.server;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.List;

/** The addresses of the proxies that may say who their client is. Immutable. */
public final class TrustedProxies {
  /** Trusts nobody. */
  public static final TrustedProxies NONE = new TrustedProxies(List.of());

  private final List<String> networks;
  private final List<IpSubnetFilterRule> rules;

  private TrustedProxies(List<String> networks) {
    this.networks = networks;
    this.rules = networks.stream().map(TrustedProxies::parse).toList();
  }

  /**
   * Trusts addresses and networks, such as {@code 127.0.0.1}, {@code 10.0.0.0/8} or {@code
   * fd00::/8}.
   *
   * @throws IllegalArgumentException for anything else, host names included
   */
  public static TrustedProxies of(String... networks) {
    return new TrustedProxies(Arrays.stream(networks).map(String::strip).toList());
  }

  private static IpSubnetFilterRule parse(String network) {
    String problem =
        "\"" + network + "\" is not an IP address or a network such as 10.0.0.0/8 or fd00::/8";
    String[] parts = network.split("/", 2);
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
    if (address == null) {
      throw new IllegalArgumentException(problem);
    }
    try {
      int bits = parts.length == 2 ? Integer.parseInt(parts[1]) : 8 * address.getAddress().length;
      return new IpSubnetFilterRule(address, bits, IpFilterRuleType.ACCEPT);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(problem, e);
    }
  }

  /** Whether this is the IP address of a trusted proxy. */
  public boolean contains(SocketAddress peer) {
    if (peer instanceof InetSocketAddress inet && !inet.isUnresolved()) {
      for (IpSubnetFilterRule rule : rules) {
        if (rule.matches(inet)) {
          return true;
        }
      }
    }
    return false;
  }

  @Override
  public String toString() {
    return networks.toString();
  }
}
