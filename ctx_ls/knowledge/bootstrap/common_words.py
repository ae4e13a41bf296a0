"""Knows the words that any program uses, and that therefore need no place in a project's glossary."""

import re

from ctx_ls.store.words import parts_of

_MACHINERY = """abstract adapter api app application arg args argument array attribute backend base batch binding buffer
builder byte cache call callback class cli client cmd code collection column command common component config
configuration connection constant container context controller converter core ctx cursor data database db decoder
decorator default definition delegate dependency descriptor detail dialog dict directory dispatcher driver dto element
encoder engine entity entry enum env environment err error event exception executor extension factory field file filter
flag folder form format formatter frontend func function generator handle handler hash header helper hook id identifier
impl implementation index info input instance interface item iter iterator key kind layout level library line list
listener loader lock log logger manager map mapper message meta metadata method middleware mixin mode model module msg
name node number object opt option output package page param parameter parser path payload plugin pool process
processor prop property protocol provider proxy query queue range reader record ref registry renderer repo repository
req request resolver resource response result route router row runner runtime schema scope serializer server service
set setting size socket source spec stack state status store strategy stream string struct style table template test
text thread time timeout token tool trait tree tuple type update util utility validator value variable variant version
view visitor warning widget window worker wrapper writer abstraction generic
representation structure"""
_EVERYDAY = """access account action address admin auth authentication authorization block body branch build button
category color comment commit content date deployment description document domain email feature group host icon image
job label language link location login menu network note notification password permission position project release
role root search section security session storage system tag target task theme title user
channel chunk clock count diff duration graph history merge patch point report signal span step timer timestamp
aes ai ascii cd ci cpu crud css csv dns git gui html http https ide ip json jwt llm oauth os pdf pr rest rpc rsa sdk sql
ssh ssl tcp tls ttl udp ui uri url utc uuid ux xml yaml"""
_MACHINERY_WORDS = frozenset(_MACHINERY.split())
_COMMON_WORDS = _MACHINERY_WORDS | frozenset(_EVERYDAY.split())


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", parts_of(name).lower())


def _is_among(word: str, known: frozenset[str]) -> bool:
    return not known.isdisjoint((word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)))


def is_machinery(word: str) -> bool:
    """Returns whether the lower-case word names a part of a program, rather than something that it is about."""
    return _is_among(word, _MACHINERY_WORDS)


def is_common(name: str) -> bool:
    return all(_is_among(word, _COMMON_WORDS) for word in words_of(name)) or name.lower() in _COMMON_WORDS
