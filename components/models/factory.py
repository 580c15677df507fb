from components.models.configs import FFAConfig, IPRConfig, NetworkConfig, SwiftConfig
from components.models.ffa import FFANet
from components.models.ipr import IPRDehazeNet
from components.models.network import Network
from components.models.swift import Swift


def create_network(config: NetworkConfig) -> Network:
    match config:
        case FFAConfig():
            return FFANet(config)
        case SwiftConfig():
            return Swift(config)
        case IPRConfig():
            return IPRDehazeNet(config)
