--
-- PostgreSQL database cluster dump
--

\restrict iNr5TRxAXx0EGxAO4OeAosXXjTEc76K0dY1cMfQq8pyuZdzu5g7wozZ7fKmW1Qa

SET default_transaction_read_only = off;

SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

--
-- Roles
--

CREATE ROLE _trueup;
ALTER ROLE _trueup WITH SUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION NOBYPASSRLS;
CREATE ROLE _trueup_pooler;
ALTER ROLE _trueup_pooler WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION NOBYPASSRLS;
CREATE ROLE _trueup_replicator;
ALTER ROLE _trueup_replicator WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN REPLICATION NOBYPASSRLS;
CREATE ROLE app;
ALTER ROLE app WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION NOBYPASSRLS PASSWORD 'SCRAM-SHA-256$4096:MTE3NDQ0MjQtZmUyOC00N2ZjLThmZDItNTQwZmQ3MTQ2ODAy$n7PqAqExDYFoWlN12ompHYHfueS+xSSqb1i0CxumcOU=:dWh1Uw1Q3o3Eshrw5nQQCY6PKllC1fvTUK4vBZIHuT8=';
CREATE ROLE postgres;
ALTER ROLE postgres WITH SUPERUSER INHERIT CREATEROLE CREATEDB LOGIN REPLICATION BYPASSRLS;
CREATE ROLE report;
ALTER ROLE report WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION NOBYPASSRLS PASSWORD 'SCRAM-SHA-256$4096:M2YzYzZmMmQtYjJkMy00YzkzLWJiMDktZmUzNDBhYTU0YTkx$LV9B6qzdm0mWs8uR4AB/x39ACA1gFqCyuHsMMUHUDmY=:wgDmVEU3pEVXtku1InQXhJ993fhjUSMdkVWLLLKR600=';

--
-- User Configurations
--








\unrestrict iNr5TRxAXx0EGxAO4OeAosXXjTEc76K0dY1cMfQq8pyuZdzu5g7wozZ7fKmW1Qa

--
-- Databases
--

--
-- Database "template1" dump
--

\connect template1

--
-- PostgreSQL database dump
--

\restrict uDYEZeW0liYV0J4QImjZjl0Uvgr2g5PX6QGMltWh6PLx6XrDmp8ev1iNbAGta2Z

-- Dumped from database version 17.12 (Debian 17.12-0+deb13u1)
-- Dumped by pg_dump version 17.12 (Debian 17.12-0+deb13u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- PostgreSQL database dump complete
--

\unrestrict uDYEZeW0liYV0J4QImjZjl0Uvgr2g5PX6QGMltWh6PLx6XrDmp8ev1iNbAGta2Z

--
-- Database "postgres" dump
--

\connect postgres

--
-- PostgreSQL database dump
--

\restrict WKmeygvu8m7YMMW2oJ1DSMhnnWOC9DP4aNt2xTgif6c28DNF0YH2dQvBKXat9LK

-- Dumped from database version 17.12 (Debian 17.12-0+deb13u1)
-- Dumped by pg_dump version 17.12 (Debian 17.12-0+deb13u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: _trueup; Type: SCHEMA; Schema: -; Owner: _trueup
--

CREATE SCHEMA _trueup;


ALTER SCHEMA _trueup OWNER TO _trueup;

--
-- Name: login(text); Type: FUNCTION; Schema: _trueup; Owner: _trueup
--

CREATE FUNCTION _trueup.login(text) RETURNS TABLE(name text, verifier text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$ SELECT rolname::text, rolpassword FROM pg_authid WHERE rolname::text = $1 AND rolcanlogin AND NOT rolsuper AND NOT rolreplication AND rolpassword IS NOT NULL AND coalesce(rolvaliduntil > now(), true) $_$;


ALTER FUNCTION _trueup.login(text) OWNER TO _trueup;

--
-- Name: SCHEMA _trueup; Type: ACL; Schema: -; Owner: _trueup
--

GRANT USAGE ON SCHEMA _trueup TO _trueup_pooler;


--
-- Name: FUNCTION login(text); Type: ACL; Schema: _trueup; Owner: _trueup
--

REVOKE ALL ON FUNCTION _trueup.login(text) FROM PUBLIC;
GRANT ALL ON FUNCTION _trueup.login(text) TO _trueup_pooler;


--
-- Name: FUNCTION pg_ls_dir(text, boolean, boolean); Type: ACL; Schema: pg_catalog; Owner: postgres
--

GRANT ALL ON FUNCTION pg_catalog.pg_ls_dir(text, boolean, boolean) TO _trueup_replicator;


--
-- Name: FUNCTION pg_read_binary_file(text); Type: ACL; Schema: pg_catalog; Owner: postgres
--

GRANT ALL ON FUNCTION pg_catalog.pg_read_binary_file(text) TO _trueup_replicator;


--
-- Name: FUNCTION pg_read_binary_file(text, bigint, bigint, boolean); Type: ACL; Schema: pg_catalog; Owner: postgres
--

GRANT ALL ON FUNCTION pg_catalog.pg_read_binary_file(text, bigint, bigint, boolean) TO _trueup_replicator;


--
-- Name: FUNCTION pg_stat_file(filename text, missing_ok boolean, OUT size bigint, OUT access timestamp with time zone, OUT modification timestamp with time zone, OUT change timestamp with time zone, OUT creation timestamp with time zone, OUT isdir boolean); Type: ACL; Schema: pg_catalog; Owner: postgres
--

GRANT ALL ON FUNCTION pg_catalog.pg_stat_file(filename text, missing_ok boolean, OUT size bigint, OUT access timestamp with time zone, OUT modification timestamp with time zone, OUT change timestamp with time zone, OUT creation timestamp with time zone, OUT isdir boolean) TO _trueup_replicator;


--
-- PostgreSQL database dump complete
--

\unrestrict WKmeygvu8m7YMMW2oJ1DSMhnnWOC9DP4aNt2xTgif6c28DNF0YH2dQvBKXat9LK

--
-- Database "shop" dump
--

--
-- PostgreSQL database dump
--

\restrict ErnSQjlAi2KPjIgorsd8jxHaKKVmfKqcPANbG6Da3LUMcZGcgZcTLiIxkoQqBRL

-- Dumped from database version 17.12 (Debian 17.12-0+deb13u1)
-- Dumped by pg_dump version 17.12 (Debian 17.12-0+deb13u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: shop; Type: DATABASE; Schema: -; Owner: postgres
--

CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE_PROVIDER = libc LOCALE = 'C.UTF-8';


ALTER DATABASE shop OWNER TO postgres;

\unrestrict ErnSQjlAi2KPjIgorsd8jxHaKKVmfKqcPANbG6Da3LUMcZGcgZcTLiIxkoQqBRL
\connect shop
\restrict ErnSQjlAi2KPjIgorsd8jxHaKKVmfKqcPANbG6Da3LUMcZGcgZcTLiIxkoQqBRL

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: app; Type: SCHEMA; Schema: -; Owner: app
--

CREATE SCHEMA app;


ALTER SCHEMA app OWNER TO app;

--
-- Name: report; Type: SCHEMA; Schema: -; Owner: report
--

CREATE SCHEMA report;


ALTER SCHEMA report OWNER TO report;

--
-- Name: DATABASE shop; Type: ACL; Schema: -; Owner: postgres
--

GRANT ALL ON DATABASE shop TO app;
GRANT ALL ON DATABASE shop TO report;


--
-- PostgreSQL database dump complete
--

\unrestrict ErnSQjlAi2KPjIgorsd8jxHaKKVmfKqcPANbG6Da3LUMcZGcgZcTLiIxkoQqBRL

--
-- PostgreSQL database cluster dump complete
--

