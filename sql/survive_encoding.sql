-- Databases that are not UTF-8: one byte a character, and several.
\set home :DBNAME
CREATE DATABASE regress_survive_latin1 TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C';
CREATE DATABASE regress_survive_euc_jp TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C';

\c regress_survive_latin1
SET client_encoding = 'UTF8';
CREATE EXTENSION er_extension;
CREATE TABLE t (g int, größe text);
INSERT INTO t VALUES (1, 'ééé'), (1, 'ab'), (1, U&'\00A0é\00A0\00A0'), (1, U&'\00A0');
SELECT er.longest(größe), er.shortest(größe) = U&'\00A0é\00A0\00A0' AS shortest FROM t;
CALL er.survive_table('t', 'o', 'g', 'größe: TRIM(c.größe) <> "é" THEN shortest');
TABLE o;
SELECT er.survive(t, 'größe: longest; gröse: longest') FROM t;

\c regress_survive_euc_jp
SET client_encoding = 'UTF8';
CREATE EXTENSION er_extension;
CREATE TABLE t (g int, 名前 text);
INSERT INTO t VALUES (1, '山田太'), (1, 'abcd'), (1, U&'\3000山\3000\3000\3000'), (1, U&'\3000');
SELECT er.longest(名前), er.shortest(名前) = U&'\3000山\3000\3000\3000' AS shortest FROM t;
CALL er.survive_table('t', 'o', 'g', '名前: SIZEOF(c.名前) = 3 AND c.名前 = "山田太"');
SELECT 名前 = '山田太' AS chosen FROM o;
SELECT er.survive(t, '名前: longest 名') FROM t;

\c :home
DROP DATABASE regress_survive_latin1;
DROP DATABASE regress_survive_euc_jp;
